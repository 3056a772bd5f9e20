---
- name: Unmask IMEX on a tray that Kubernetes had
  ansible.builtin.file:
    path: /etc/systemd/system/nvidia-imex.service
    state: absent
  when: gpu_imex.is_masked

- name: Install the script that creates IMEX channel 0
  ansible.builtin.copy:
    src: aifactory-imex-channel
    dest: /usr/local/sbin/aifactory-imex-channel
    mode: "0755"
  when: gpu_imex_shared_channel

- name: Create IMEX channel 0
  ansible.builtin.command:
    cmd: /usr/local/sbin/aifactory-imex-channel
    creates: /dev/nvidia-caps-imex-channels/channel0
  when: gpu_imex_shared_channel

- name: Make a folder for the unit's settings
  ansible.builtin.file:
    path: /etc/systemd/system/nvidia-imex.service.d
    state: directory
    mode: "0755"

- name: Set whether IMEX channel 0 is created at each boot
  ansible.builtin.copy:
    content: |
      # Written by aifactory.iac.gpu
      [Unit]
      After=nvidia-persistenced.service
      {% if gpu_imex_shared_channel %}

      [Service]
      ExecStartPre=/usr/local/sbin/aifactory-imex-channel
      {% endif %}
    dest: /etc/systemd/system/nvidia-imex.service.d/aifactory.conf
    mode: "0644"
  register: gpu_imex_unit

- name: Reload systemd for IMEX
  ansible.builtin.systemd_service:
    daemon_reload: true
  when: gpu_imex.has_systemd and (gpu_imex_unit is changed or gpu_imex.is_masked)
