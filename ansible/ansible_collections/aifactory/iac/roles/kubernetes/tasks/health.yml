---
- name: Look for the health check of the role gpu
  ansible.builtin.stat:
    path: /usr/local/sbin/aifactory-health
    get_checksum: false
  register: kubernetes_check

- name: Cordon a worker that fails the health check
  ansible.builtin.import_tasks: timer.yml
  vars:
    kubernetes_timer:
      name: aifactory-cordon
      description: Cordon this node while it fails its health check
      program: cordon.py
      options: [--check=/usr/local/sbin/aifactory-health]
      schedule: [OnActiveSec=1min, OnUnitInactiveSec=1min, RandomizedDelaySec=30s]
      limit: 5min
      enabled: "{{ kubernetes_health_check | bool and kubernetes_check.stat.exists }}"
