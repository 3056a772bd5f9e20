---
- name: Read this host's Slurm release
  # It wants a config even for that, and the one in place may be missing or wrong.
  ansible.builtin.shell: |
    export SLURM_CONF=$(mktemp)
    trap 'rm "$SLURM_CONF"' EXIT
    printf 'ClusterName=none\nSlurmctldHost=localhost\n' >"$SLURM_CONF"
    sinfo --version
  register: slurm_own_version
  changed_when: false
  failed_when: slurm_own_version.rc != 0 and not ansible_check_mode
  check_mode: false

- name: Read a worker's Slurm release, CPUs and memory  # noqa: run-once[task]
  # With no slurm.conf, it would look for a controller in DNS.
  ansible.builtin.shell: export SLURM_CONF=/dev/null PATH=$PATH:/usr/sbin; slurmd -V && slurmd -C
  delegate_to: "{{ slurm_sample or inventory_hostname }}"
  run_once: true
  register: slurm_probe
  changed_when: false
  failed_when: false
  ignore_unreachable: true
  check_mode: false
  when: aifactory_slurm.nvlink_racks or not aifactory_slurm.hardware_known

- name: Check that the nodes' hardware is known  # noqa: run-once[task]
  ansible.builtin.assert:
    that: aifactory_slurm.hardware_known or slurm_hardware != []
    fail_msg: >-
      No worker told its CPUs and memory{{ ' (' ~ slurm_sample ~ ' was asked)' if slurm_sample else '' }}.
      Include a worker in this run, or set `slurm.hardware` in the site file.
    quiet: true
  run_once: true
  when: not ansible_check_mode

- name: Check that Slurm knows block topology
  ansible.builtin.assert:
    that: slurm_oldest_release is version('23.11', '>=')
    fail_msg: NVL72 racks need Slurm 23.11 or later, and this cluster has {{ slurm_oldest_release }}. Name newer `slurm_packages`.
    quiet: true
  when: aifactory_slurm.nvlink_racks and slurm_oldest_release != ''
