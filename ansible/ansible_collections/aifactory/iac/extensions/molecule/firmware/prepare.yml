---
- name: Set up the BMCs
  ansible.builtin.import_playbook: aifactory.iac.bmcs

- name: Power on
  ansible.builtin.import_playbook: aifactory.iac.power

- name: Plan other firmware
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Name it in the site file
      ansible.builtin.lineinfile:
        path: "{{ molecule_ephemeral_directory }}/site.yaml"
        line: "  support: {firmware: {BMC: 2.0.0}, images: [{source: 'http://images.invalid/bmc.bin'}]}"

    - name: Build the site, and renew the lab's inventory
      ansible.builtin.command:
        argv: [aifactory, lab, up, "{{ molecule_ephemeral_directory }}/site.yaml"]
      changed_when: true
