---
- name: Use the cluster
  hosts: m-support01
  gather_facts: false
  vars_files:
    - "{{ molecule_ephemeral_directory }}/m-support01/variables.yml"
  tasks:
    - name: Run a job on two GPUs
      ansible.builtin.command: timeout 60 srun --nodelist=m-u001-n01 --gpus=2 printenv CUDA_VISIBLE_DEVICES
      register: job
      changed_when: false
      failed_when: job.stdout != '0,1'
