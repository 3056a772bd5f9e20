---
- name: Check the mounts
  ansible.builtin.assert:
    that: node_own_mounts | map('dict2items') | flatten | rejectattr('value', 'match', '[\w/][\w/.:,=@+-]*\Z') == []
    fail_msg: The source, path and options of a mount are each one word.
    quiet: true

- name: List the mounts in fstab
  ansible.builtin.blockinfile:
    path: /etc/fstab
    marker: "# {mark} aifactory.iac.node"
    block: |
      {% for mount in node_own_mounts %}
      {{ mount.source }} {{ mount.path }} nfs {{ mount.options | default('hard,_netdev', true) }} 0 0
      {% endfor %}
    create: true
    mode: "0644"
    state: "{{ 'present' if node_own_mounts else 'absent' }}"

- name: See what is mounted
  ansible.builtin.command: findmnt --list --noheadings --output TARGET
  register: node_mounted
  changed_when: false
  check_mode: false
  when: node_own_mounts | length > 0

- name: Mount the exports that are not mounted yet
  ansible.builtin.command:
    argv: [mount, --options, X-mount.mkdir, --target, "{{ item.path }}"]
  loop: "{{ node_own_mounts }}"
  when: item.path | normpath not in node_mounted.stdout_lines
  changed_when: true
