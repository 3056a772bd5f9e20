---
- name: Tune MariaDB for slurmdbd
  ansible.builtin.copy:
    content: |
      # Written by aifactory.iac.slurm
      [mysqld]
      innodb_buffer_pool_size = 4G
      innodb_lock_wait_timeout = 900
    dest: /etc/mysql/conf.d/aifactory-slurm.cnf
    mode: "0644"
  register: slurm_tuning

- name: Configure slurmdbd
  ansible.builtin.template:
    src: slurmdbd.conf.j2
    dest: /etc/slurm/slurmdbd.conf
    owner: "{{ slurm_user }}"
    group: "{{ slurm_user }}"
    mode: "0600"
  register: slurm_dbd_file
  no_log: true
  diff: false

- name: Run MariaDB
  ansible.builtin.service:
    name: mariadb
    state: "{{ 'restarted' if slurm_tuning is changed or 'mariadbd' in slurm_running.stale else 'started' }}"
    enabled: true
  when: slurm_is_installed

- name: Give slurmdbd its database and its user
  ansible.builtin.command:
    cmd: mariadb --batch --skip-column-names
    stdin: "{{ lookup('ansible.builtin.template', 'database.sql.j2') }}"
  register: slurm_database_user
  changed_when: slurm_database_user.stdout == 'changed'
  no_log: true
