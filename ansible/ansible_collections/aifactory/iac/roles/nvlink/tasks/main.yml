---
- name: Set up the rack
  when: "'bmcs' not in aifactory_managed_elsewhere | default([])"
  block:
    - name: Choose the tray whose task sets up the whole rack
      ansible.builtin.set_fact:
        nvlink_first_tray: "{{ groups['rack_' ~ aifactory_rack | lower | replace('-', '_')] | intersect(ansible_play_batch) | min }}"

    - name: Configure the switch trays and NMX-C, once for the rack
      aifactory.iac.nvlink_rack:
        settings: "{{ aifactory_nvlink | default(omit) }}"
        allow: "{{ nvlink_allow }}"
        leave: "{{ nvlink_leave }}"
        join: "{{ nvlink_join }}"
        wait_seconds: "{{ nvlink_wait_seconds }}"
      register: nvlink_verdict
      failed_when: false
      when: inventory_hostname == nvlink_first_tray

    - name: Require that the rack is ready
      ansible.builtin.fail:
        msg: "{{ hostvars[nvlink_first_tray].nvlink_verdict.msg }}"
      when: hostvars[nvlink_first_tray].nvlink_verdict.controller is undefined
