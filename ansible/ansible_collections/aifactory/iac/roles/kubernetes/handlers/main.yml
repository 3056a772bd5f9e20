---
- name: Load the sysctls of Kubernetes
  ansible.builtin.command: sysctl --load /etc/sysctl.d/80-kubernetes.conf
  changed_when: true

- name: Reload systemd for Kubernetes
  ansible.builtin.systemd_service:
    daemon_reload: true
  when: ansible_facts.service_mgr == 'systemd'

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
