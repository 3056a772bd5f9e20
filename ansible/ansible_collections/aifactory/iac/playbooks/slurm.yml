---
- name: Set up Slurm
  hosts: slurm_controllers:slurm_logins:slurm_workers
  gather_facts: false
  become: true
  roles:
    - aifactory.iac.slurm
