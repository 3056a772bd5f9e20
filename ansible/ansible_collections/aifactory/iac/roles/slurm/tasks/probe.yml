---
- name: Read this host's Slurm release
  # It wants a config even for that, and the one in place may be missing or wrong.
  ansible.builtin.shell: |
    export SLURM_CONF=$(mktemp)
    trap 'rm "$SLURM_CONF"' EXIT
    printf 'ClusterName=none\nSlurmctldHost=localhost\n' >"$SLURM_CONF"
    sinfo --version && { {{ slurm_find_yaml_plugin }}; }
  register: slurm_own_version
  changed_when: false
  failed_when: slurm_own_version.rc != 0 and not ansible_check_mode
  check_mode: false

- name: Choose the host that queries this cluster
  ansible.builtin.import_tasks: speaker.yml

- name: Read a worker's Slurm release, CPUs and memory
  # With no slurm.conf, it would look for a controller in DNS.
  ansible.builtin.shell: |
    export SLURM_CONF=/dev/null PATH=$PATH:/usr/sbin
    slurmd -V && slurmd -C && { {{ slurm_find_yaml_plugin }}; }
  loop: "{{ slurm_samples if slurm_is_speaker else [] }}"
  delegate_to: "{{ item or inventory_hostname }}"
  register: slurm_probe
  changed_when: false
  failed_when: false
  ignore_unreachable: true
  check_mode: false
  # A host of another partition must not answer for one that has no worker here.
  when: item != '' and (slurm_cluster.nvlink_racks or slurm_to_probe | length > 0)

- name: Take the answers of this cluster's workers
  ansible.builtin.set_fact:
    slurm_answers: "{{ hostvars[slurm_speaker].slurm_probe.results | map(attribute='stdout', default='') }}"

- name: Check that the nodes' hardware is known
  ansible.builtin.assert:
    that: item.0 not in slurm_to_probe or slurm_hardware[item.0] != []
    fail_msg: >-
      No worker reported its CPUs and memory{{ ' (' ~ item.1 ~ ' was asked)' if item.1 else '' }}.
      Include a worker of the partition {{ item.0 }} in this run, or set its group's `slurm.hardware` in the site file.
    quiet: true
  loop: "{{ slurm_partitions | map(attribute='key') | zip(slurm_samples) if slurm_is_speaker else [] }}"
  when: not ansible_check_mode

- name: Keep the nodes that are leaving until their jobs have ended
  ansible.builtin.import_tasks: leaving.yml
  when: slurm_is_speaker and slurm_cluster.has_tenants | default(false)

- name: Stop if the host that queries this cluster has failed
  ansible.builtin.fail:
    msg: "The checks of this Slurm cluster failed on {{ slurm_speaker }}. See its error above."
  when: slurm_speaker not in ansible_play_hosts

- name: Check that Slurm knows block topology
  ansible.builtin.assert:
    that: slurm_oldest_release is version('23.11', '>=')
    fail_msg: NVL72 racks need Slurm 23.11 or later, and this cluster has {{ slurm_oldest_release }}. Name newer `slurm_packages`.
    quiet: true
  when: slurm_cluster.nvlink_racks and slurm_oldest_release != ''
