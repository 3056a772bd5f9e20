---
- name: See whether an exporter listens on port 9100
  ansible.builtin.command:
    argv: [grep, --quiet, --no-messages, --extended-regexp, ":238C 0+:0000 0A", /proc/net/tcp, /proc/net/tcp6]
  register: gpu_exporter_port
  changed_when: false
  failed_when: false
  check_mode: false

- name: Give the CPU worker the node exporter
  when: gpu_exporter_port.rc != 0
  block:
    - name: Install the node exporter
      ansible.builtin.apt:
        name: prometheus-node-exporter
        install_recommends: false
        policy_rc_d: 101
      register: gpu_installing

    - name: Run the node exporter
      ansible.builtin.service:
        name: prometheus-node-exporter
        state: started
        enabled: true
      when: gpu_is_installed
