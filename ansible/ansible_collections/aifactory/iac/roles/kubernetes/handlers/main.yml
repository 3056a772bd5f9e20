---
- name: Load the sysctls of Kubernetes
  ansible.builtin.command: sysctl --load /etc/sysctl.d/80-kubernetes.conf
  changed_when: true

- name: Reload systemd for Kubernetes
  ansible.builtin.systemd_service:
    daemon_reload: true
  when: ansible_facts.service_mgr == 'systemd'

- name: Stop the host's IMEX
  ansible.builtin.systemd_service:
    name: nvidia-imex
    state: stopped
  when: ansible_facts.service_mgr == 'systemd' and not ansible_check_mode

- name: Restart containerd
  ansible.builtin.service:
    name: containerd
    state: restarted
  when: not ansible_check_mode

- name: Reload keepalived
  ansible.builtin.service:
    name: keepalived
    state: reloaded
  when: not ansible_check_mode and kubernetes_keepalived is not changed
