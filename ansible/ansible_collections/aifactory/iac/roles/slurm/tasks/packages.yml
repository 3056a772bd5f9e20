---
- name: Install Slurm
  ansible.builtin.apt:
    name: "{{ slurm_own_packages }}"
    # Nothing may start before it has its config.
    policy_rc_d: 101
  register: slurm_installing
  # A new image has no package lists, and an old one has stale ones.
  failed_when: false
  changed_when: slurm_installing.changed or 'msg' in slurm_installing
  when: slurm_own_packages | length > 0

- name: Fetch apt's lists, and try again
  ansible.builtin.apt:
    name: "{{ slurm_own_packages }}"
    update_cache: true
    policy_rc_d: 101
  when: "'msg' in slurm_installing and not ansible_check_mode"
