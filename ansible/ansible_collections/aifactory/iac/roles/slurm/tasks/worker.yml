---
- name: Look for an enroot that was installed from source
  ansible.builtin.stat:
    path: /usr/local/etc/enroot
  register: slurm_local_enroot

- name: Make the folders
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: "{{ ['/etc/slurm', '/etc/systemd/system/slurmd.service.d'] + slurm_enroot_folders | product(['mounts.d', 'hooks.d']) | map('join', '/') | list }}"

- name: Give tasks the settings of UCX and NVSHMEM
  ansible.builtin.copy:
    src: task-prolog
    dest: /etc/slurm/aifactory-task-prolog
    mode: "0755"

# Even before enroot is there: a container that lacks the task prolog does not start.
- name: Give containers the settings, the RDMA devices and the IMEX channel
  ansible.builtin.copy:
    src: "{{ item.1.src }}"
    dest: "{{ item.0 }}/{{ item.1.dest }}"
    mode: "{{ item.1.mode }}"
  vars:
    slurm_enroot_files:
      - {src: enroot.fstab, dest: mounts.d/50-aifactory.fstab, mode: "0644"}
      - {src: enroot-hook, dest: hooks.d/50-aifactory.sh, mode: "0755"}
  loop: "{{ slurm_enroot_folders | product(slurm_enroot_files) }}"
  loop_control:
    label: "{{ item.0 }}/{{ item.1.dest }}"

- name: Let the health check drain and resume the node
  ansible.builtin.template:
    src: health-check.j2
    dest: /etc/slurm/aifactory-health-check
    mode: "0755"

- name: Keep a booting node from jobs until it is healthy
  ansible.builtin.copy:
    content: |
      # Written by aifactory.iac.slurm
      {% if slurm_checks_health %}
      [Service]
      ExecStartPre=-/usr/local/sbin/aifactory-health --wait {{ slurm_health_options }}
      TimeoutStartSec=infinity
      {% endif %}
    dest: /etc/systemd/system/slurmd.service.d/aifactory.conf
    mode: "0644"
  register: slurm_unit

- name: Reload systemd  # noqa: no-handler
  ansible.builtin.shell: "[ ! -d /run/systemd/system ] || systemctl daemon-reload"
  changed_when: true
  when: slurm_unit is changed
