---
- name: Name the nodes to cordon while the switch is drained
  ansible.builtin.debug:
    msg: "Cordon {{ aifactory_cordon | join(',') }}"
  when: aifactory_cordon is defined
