---
- name: Install the munge key
  ansible.builtin.copy:
    content: "{{ slurm_munge_key }}"
    dest: /etc/munge/munge.key
    owner: munge
    group: munge
    mode: "0400"
  register: slurm_key
  no_log: true
  diff: false
  when: slurm_is_installed

- name: Write Slurm's files
  ansible.builtin.template:
    src: "{{ item | basename }}.j2"
    dest: "{{ item }}"
    mode: "0644"
  loop: "{{ slurm_shared_files }}"
  register: slurm_files
