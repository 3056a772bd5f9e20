---
- name: Bring in what is pending, with a stand-in for the power cycle
  hosts: m-u001-n01-dpu-arm
  gather_facts: false
  vars_files:
    - "{{ molecule_ephemeral_directory }}/host/variables.yml"
    - vars/card.yml
  tasks:
    - name: Get in
      ansible.builtin.import_role: {name: aifactory.iac.dpu_arm, tasks_from: login}

    - name: Stage
      ansible.builtin.import_role: {name: aifactory.iac.dpu_arm, tasks_from: stage}

    - name: Power-cycle
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/../throwaway-host", exec, "{{ molecule_ephemeral_directory }}/host", "{{ playbook_dir }}/card", power-cycle]
      delegate_to: localhost
      changed_when: true

    - name: Settle
      ansible.builtin.import_role: {name: aifactory.iac.dpu_arm, tasks_from: settle}
