---
- name: Set up the Arm sides of the DPUs
  hosts: dpu_arms
  gather_facts: false
  strategy: ansible.builtin.linear
  roles:
    - aifactory.iac.dpu_arm
