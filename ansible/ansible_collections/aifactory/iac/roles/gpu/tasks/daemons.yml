---
- name: Turn persistence mode on at each boot
  ansible.builtin.copy:
    src: aifactory-persistence.conf
    dest: /etc/systemd/system/nvidia-persistenced.service.d/
    mode: "0644"
    directory_mode: "0755"
  register: gpu_unit

- name: Reload systemd  # noqa: no-handler
  ansible.builtin.systemd_service:
    daemon_reload: true
  when: gpu_host.has_systemd and (gpu_unit is changed or gpu_installing is changed)

- name: Run the persistence daemon
  ansible.builtin.service:
    name: nvidia-persistenced
    state: started
    enabled: true
  when: gpu_is_installed

- name: Turn persistence mode on
  ansible.builtin.command: nvidia-smi --persistence-mode=1
  changed_when: true
  when: not gpu_host.is_persistent

# It sets the NVSwitches up anew as it starts. Its unit starts the NVLink subnet manager too.
- name: Run Fabric Manager
  ansible.builtin.service:
    name: nvidia-fabricmanager
    state: "{{ omit if gpu_host.in_use else 'started' }}"
    enabled: true
  when: gpu_nvswitch > 0 and gpu_is_installed

- name: Say that Fabric Manager waits
  ansible.builtin.debug:
    msg: Fabric Manager is stopped, and starting it would break the jobs on these GPUs. Drain the node, and run again.
  changed_when: true
  when: gpu_nvswitch > 0 and gpu_host.in_use and 'nvidia-fabricmanager' not in gpu_host.running

- name: Run the node exporter
  ansible.builtin.service:
    name: prometheus-node-exporter
    state: started
    enabled: true
  when: "'prometheus-node-exporter' in gpu_other_packages and gpu_is_installed"

- name: Run the GPUs' exporter
  ansible.builtin.service:
    name: nvidia-dcgm-exporter
    state: started
    enabled: true
  when: gpu_installing.has != [] and gpu_is_installed

- name: Say that the GPUs have no exporter
  ansible.builtin.debug:
    msg: >-
      The GPUs are not monitored: apt has no datacenter-gpu-manager-exporter that goes with this server's packages.
      Add NVIDIA's CUDA repository, and remove a DCGM that is older than release 4.
  when: gpu_lacks_dcgm_exporter and gpu_installing.has == [] and not ansible_check_mode
