---
- name: Look for IMEX
  ansible.builtin.stat:
    path: /etc/nvidia-imex/config.cfg
  register: slurm_imex_config

- name: Check that IMEX is installed
  ansible.builtin.assert:
    that: slurm_imex_config.stat.exists
    fail_msg: Install the `nvidia-imex` package of this tray's GPU driver, or set `slurm_imex` to false.
    quiet: true
  when: not ansible_check_mode

- name: List the trays of this rack
  ansible.builtin.copy:
    src: "{{ aifactory_generated }}/slurm/imex/{{ aifactory_rack }}/nodes_config.cfg"
    dest: /etc/nvidia-imex/nodes_config.cfg
    mode: "0644"
  register: slurm_imex_nodes

- name: Run IMEX
  ansible.builtin.service:
    name: nvidia-imex
    state: "{{ 'restarted' if slurm_imex_nodes is changed or 'nvidia-imex' in slurm_running.stale else 'started' }}"
    enabled: true
  when: slurm_imex_config.stat.exists
