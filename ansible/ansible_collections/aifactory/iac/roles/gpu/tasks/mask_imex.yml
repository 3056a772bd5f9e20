---
- name: Mask the host's IMEX
  ansible.builtin.file:
    src: /dev/null
    dest: /etc/systemd/system/nvidia-imex.service
    state: link
    follow: false
  register: gpu_mask

- name: Stop IMEX, unless a job may need it
  ansible.builtin.service:
    name: nvidia-imex
    state: stopped
  when: "'nvidia-imex' in gpu_host.running and not gpu_host.in_use"

- name: Tell systemd of the mask  # noqa: no-handler
  ansible.builtin.systemd_service:
    daemon_reload: true
  when: gpu_host.has_systemd and gpu_mask is changed

- name: Say that IMEX still runs
  ansible.builtin.debug:
    msg: The host's IMEX runs until the jobs on these GPUs have ended. Drain the node, and run again.
  changed_when: true
  when: "'nvidia-imex' in gpu_host.running and gpu_host.in_use"
