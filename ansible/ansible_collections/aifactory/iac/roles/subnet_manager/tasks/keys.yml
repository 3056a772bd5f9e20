---
- name: Check that the keys may change
  ansible.builtin.assert:
    that: subnet_manager_state.stdout != 'up' or subnet_manager_allow_rekey | bool
    fail_msg: >-
      The {{ subnet_manager_duty.fabric }} subnet is up, and
      {{ '`subnet_manager_password` gives other management keys than it has. If you mean to rotate them,'
         if subnet_manager_kept_keys else
         'its first tenant gives it management keys and new partitions, which breaks its connections. Drain its nodes, and' }}
      set `subnet_manager_allow_rekey`.
    quiet: true
  when: subnet_manager_rekeys

# With two sm_keys, both would be masters. The one that stays knows each port's old M_Key.
- name: Stop the standby until the primary has the new keys
  when: subnet_manager_rekeys and subnet_manager_is_standby and subnet_manager_installed.content is defined
  block:
    - name: Stop OpenSM
      ansible.builtin.service:
        name: "{{ subnet_manager_service }}"
        state: stopped
      when: subnet_manager_is_installed

    - name: Delete the standby's cache of old M_Keys
      ansible.builtin.file:
        path: /var/cache/opensm/guid2mkey
        state: absent

- name: Make the drop-in folders of OpenSM's systemd units
  ansible.builtin.file:
    path: /etc/systemd/system/{{ item }}.service.d
    state: directory
    mode: "0755"
  loop: "{{ subnet_manager_units }}"

- name: Keep the keys out of the journal, to which OpenSM reports each of its settings
  ansible.builtin.copy:
    content: |
      # Written by aifactory.iac.subnet_manager.
      [Service]
      LogLevelMax=notice
    dest: /etc/systemd/system/{{ item }}.service.d/aifactory.conf
    mode: "0644"
  loop: "{{ subnet_manager_units }}"
  register: subnet_manager_drop_ins

- name: Reload systemd  # noqa: no-handler command-instead-of-module
  ansible.builtin.command:
    cmd: systemctl daemon-reload
    removes: /run/systemd/system
  when: subnet_manager_drop_ins is changed

- name: Hide the cache of M_Keys from other users
  ansible.builtin.file:
    path: /var/cache/opensm
    state: directory
    mode: "0700"
