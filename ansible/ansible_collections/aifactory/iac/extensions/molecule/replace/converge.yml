---
- name: Take the new switch into service
  ansible.builtin.import_playbook: aifactory.iac.replace
  vars:
    replace_device: m-ns-p01-leaf01
