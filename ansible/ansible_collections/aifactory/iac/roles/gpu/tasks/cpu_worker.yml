---
- name: See whether an exporter listens on port 9100
  ansible.builtin.command:
    argv: [grep, --quiet, --no-messages, --extended-regexp, ":238C 0+:0000 0A", /proc/net/tcp, /proc/net/tcp6]
  register: gpu_exporter_port
  changed_when: ansible_check_mode and gpu_exporter_port.rc != 0
  failed_when: false
  check_mode: false

# A new server has no package lists, and a dry run fetches none.
- name: Give the CPU worker the node exporter
  when: gpu_exporter_port.rc != 0 and not ansible_check_mode
  block:
    - name: Install the node exporter
      ansible.builtin.apt:
        name: prometheus-node-exporter
        update_cache: true
        install_recommends: false
        policy_rc_d: 101

    - name: Run the node exporter
      ansible.builtin.service:
        name: prometheus-node-exporter
        state: started
        enabled: true
