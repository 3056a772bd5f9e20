---
- name: Set up Slurm
  hosts: m-support01:m-u001-n01
  gather_facts: false
  vars_files:
    - vars/lab.yml
  vars:
    ansible_ssh_args: -F {{ molecule_ephemeral_directory }}/{{ inventory_hostname }}/ssh_config
    ansible_pipelining: true
    ansible_python_interpreter: /usr/bin/python3
    slurm_munge_key: a key for molecule, and for no real cluster
    slurm_accounting: false
  roles:
    - aifactory.iac.slurm
