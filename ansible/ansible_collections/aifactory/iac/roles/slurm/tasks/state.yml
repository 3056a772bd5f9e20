---
- name: Make the state folder
  ansible.builtin.file:
    path: "{{ slurm_cluster.state_folder }}"
    state: directory
    owner: "{{ slurm_user }}"
    group: "{{ slurm_user }}"
    mode: "0755"

- name: Write the primary's marker to the state folder
  ansible.builtin.copy:
    content: "A backup controller that sees this file shares the folder.\n"
    dest: "{{ slurm_mark_file }}"
    mode: "0644"
  when: slurm_is_primary

- name: Look for the primary's marker on the backup
  ansible.builtin.stat:
    path: "{{ slurm_mark_file }}"
  register: slurm_mark
  when: not slurm_is_primary

# With a folder of its own, it would take over with an empty queue and so end every job.
- name: Keep a backup that does not share the folder stopped
  ansible.builtin.service:
    name: slurmctld
    state: stopped
    enabled: false
  when: slurm_is_installed and not slurm_may_control

- name: Say why there is no backup
  ansible.builtin.debug:
    msg: >-
      The backup controller is off, because it does not share {{ slurm_cluster.state_folder }} with {{ slurm_cluster.primary }}.
      Mount one file system on both, and name a folder in it as `slurm.state_folder`.
  when: not slurm_may_control
