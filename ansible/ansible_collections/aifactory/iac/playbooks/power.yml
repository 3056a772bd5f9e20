---
- name: Start the NVLink switch trays
  hosts: nvlink_switch_bmcs
  gather_facts: false
  tasks:
    - name: Power on
      ansible.builtin.import_role:
        name: aifactory.iac.bmc
        tasks_from: start

- name: Check each NVL72 rack
  ansible.builtin.import_playbook: nvlink.yml

- name: Start the servers, and the compute trays of the racks that are ready
  hosts: bmcs:!nvlink_switch_bmcs
  gather_facts: false
  tasks:
    - name: Power on
      ansible.builtin.import_role:
        name: aifactory.iac.bmc
        tasks_from: start
