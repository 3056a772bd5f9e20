---
- name: Configure the Ethernet switches
  hosts: switches
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Find the switches that have nothing to change
      ansible.builtin.import_role:
        name: aifactory.iac.switch
        tasks_from: survey.yml

    - name: Take the switches that need attention
      ansible.builtin.include_role:
        name: aifactory.iac.switch
      vars:
        switch_surveyed: "{{ switch_survey }}"
      when: not (switch_survey.in_recap | default(false) and inventory_hostname in switch_survey.matching)
