---
- name: Set up the GPUs
  hosts: m-u001-n01
  gather_facts: false
  vars:
    ansible_ssh_args: -F {{ molecule_ephemeral_directory }}/host/ssh_config
    ansible_pipelining: true
    ansible_python_interpreter: /usr/bin/python3
  roles:
    - aifactory.iac.gpu
