---
# Takes the text of the file as `clock_config`, and what `host_services` found as `clock_host`.
- name: Make chrony's folder of settings
  ansible.builtin.file:
    path: /etc/chrony/conf.d
    state: directory
    mode: "0755"
  when: not clock_host.chrony_reads_folder

- name: Configure chrony
  ansible.builtin.copy:
    content: "{{ clock_config }}"
    dest: /etc/chrony/conf.d/aifactory.conf
    mode: "0644"
  register: clock_file

- name: Include the site's time servers in chrony's config
  ansible.builtin.lineinfile:
    path: /etc/chrony/chrony.conf
    line: include /etc/chrony/conf.d/aifactory.conf
  when: not clock_host.chrony_reads_folder
  register: clock_include

- name: Look for a restart of chrony that an earlier run did not get to
  aifactory.iac.stale_programs:
    programs:
      chronyd: [/etc/chrony/conf.d/aifactory.conf]
  register: clock_running

- name: Run chrony
  ansible.builtin.service:
    name: chrony
    state: "{{ 'restarted' if clock_file is changed or clock_include is changed or clock_running.stale else 'started' }}"
    enabled: true
  when: not ansible_check_mode or 'chrony' in clock_host.packages
