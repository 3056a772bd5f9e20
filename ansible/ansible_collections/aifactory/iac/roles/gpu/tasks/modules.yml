---
- name: Load the modules now
  ansible.builtin.command:
    argv: [modprobe, "{{ item }}"]
    creates: /sys/module/{{ item }}
  loop: "{{ gpu_modules }}"
  register: gpu_loading
  failed_when: false

- name: Check that the kernel modules loaded
  vars:
    gpu_refused: "{{ gpu_loading.results | selectattr('rc', 'defined') | selectattr('rc') }}"
  ansible.builtin.assert:
    that: gpu_refused == []
    fail_msg: >-
      {{ gpu_refused | map(attribute='stderr') | join(' ') }}
      {{ "GPUDirect RDMA needs NVIDIA's open kernel modules, or a driver that was built after DOCA-OFED was installed."
         if 'nvidia_peermem' in gpu_refused | map(attribute='item') else 'Install that module for this kernel.' }}
    quiet: true

- name: Load the kernel modules at each boot
  ansible.builtin.copy:
    content: |
      # Written by aifactory.iac.gpu
      {% for module in gpu_modules %}
      {{ module }}
      {% endfor %}
    dest: /etc/modules-load.d/aifactory-gpu.conf
    mode: "0644"
