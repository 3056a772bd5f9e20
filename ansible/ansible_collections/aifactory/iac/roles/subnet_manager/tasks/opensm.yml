---
- name: Read the address of this host's port on the fabric
  ansible.builtin.command:
    argv: [cat, "/sys/class/net/{{ subnet_manager_interface }}/address"]
  register: subnet_manager_address
  changed_when: false
  failed_when: false
  check_mode: false

# A dry run of a whole site comes before the interface has its name.
- name: Check that it is the planned InfiniBand port
  vars:
    subnet_manager_is_ipoib: "{{ subnet_manager_address.stdout | split(':') | length == 20 }}"
  ansible.builtin.assert:
    that:
      - subnet_manager_is_ipoib
      - subnet_manager_duty.guid in ['', subnet_manager_guid]
    fail_msg: >-
      {{ subnet_manager_interface }} must be this host's port on the {{ subnet_manager_duty.fabric }} fabric, but
      {{ 'its GUID is ' ~ subnet_manager_guid ~ ' and ibnetdiscover saw ' ~ subnet_manager_duty.guid ~ '. Check the cables.'
         if subnet_manager_is_ipoib else
         'it is no InfiniBand interface. Give it that name, or set `subnet_manager_interfaces`.' }}
    quiet: true
  when: subnet_manager_address.rc == 0 or not ansible_check_mode

- name: Install OpenSM
  ansible.builtin.apt:
    name: "{{ subnet_manager_packages }}"
    # Left to itself, it would start on every port.
    policy_rc_d: 101
  register: subnet_manager_installing
  when: subnet_manager_packages | length > 0

- name: Install the roots and the partitions
  ansible.builtin.copy:
    src: "{{ subnet_manager_files }}/{{ item }}"
    dest: /etc/opensm/
    mode: "0644"
  loop: [root-guids.conf, partitions.conf]
  register: subnet_manager_lists

- name: Configure OpenSM
  ansible.builtin.template:
    src: opensm.conf.j2
    dest: /etc/opensm/opensm.conf
    mode: "0644"
  register: subnet_manager_config

- name: Keep OpenSM to that port
  ansible.builtin.lineinfile:
    path: /etc/default/opensm
    regexp: ^PORTS=
    line: PORTS={{ subnet_manager_guid }}
    create: true
    mode: "0644"
  register: subnet_manager_ports

- name: Look for a restart that an earlier run did not get to
  aifactory.iac.stale_programs:
    programs:
      opensm: [/etc/opensm/root-guids.conf, /etc/opensm/partitions.conf, /etc/opensm/opensm.conf]
  register: subnet_manager_running

# Under systemd, a restart would also restart its instances on other ports.
- name: Stop OpenSM where its port has changed
  ansible.builtin.service:
    name: "{{ subnet_manager_service }}"
    state: stopped
  when: subnet_manager_is_installed and subnet_manager_ports is changed

- name: Run OpenSM, one host at a time
  ansible.builtin.service:
    name: "{{ subnet_manager_service }}"
    state: "{{ 'restarted' if subnet_manager_lists is changed or subnet_manager_config is changed or subnet_manager_running.stale else 'started' }}"
    enabled: true
  throttle: 1
  when: subnet_manager_is_installed
