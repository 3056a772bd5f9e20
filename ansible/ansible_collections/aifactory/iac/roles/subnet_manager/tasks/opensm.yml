---
- name: Read the address of this host's port on the fabric
  ansible.builtin.command:
    argv: [cat, "/sys/class/net/{{ subnet_manager_interface }}/address"]
  register: subnet_manager_address
  changed_when: false
  failed_when: false
  check_mode: false

# A dry run of a whole site comes before the interface has its name.
- name: Check that OpenSM's port is the planned InfiniBand port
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

- name: Require an OpenSM that can keep tenants apart
  when: subnet_manager_has_tenants and subnet_manager_is_installed and not subnet_manager_allow_weak_isolation | bool
  block:
    - name: Ask OpenSM which settings it has
      ansible.builtin.command:
        argv: [opensm, --config, /dev/null, --create-config, /dev/stdout]
      register: subnet_manager_known
      changed_when: false
      failed_when: false
      check_mode: false

    - name: List the safeguards that this OpenSM lacks
      ansible.builtin.set_fact:
        subnet_manager_lacks: "{{ subnet_manager_safeguards | reject('in', subnet_manager_known.stdout | default('') | split) }}"

    - name: Check that OpenSM has all the safeguards
      ansible.builtin.assert:
        that: subnet_manager_lacks == []
        fail_msg: >-
          This OpenSM has no {{ subnet_manager_lacks | join(', ') }}, so root on a tenant's node could take over the
          {{ subnet_manager_duty.fabric }} fabric. Install NVIDIA's OpenSM from DOCA, and set `subnet_manager_service: opensmd`.
          If you trust everyone who has root on a node, set `subnet_manager_allow_weak_isolation` instead.
        quiet: true

- name: Read the installed config
  ansible.builtin.slurp:
    src: /etc/opensm/opensm.conf
  register: subnet_manager_installed
  failed_when: false
  no_log: true

- name: Find the roots
  ansible.builtin.import_tasks: roots.yml
  vars:
    subnet_manager_roots_file: /etc/opensm/root-guids.conf
    subnet_manager_discover_from: "{{ subnet_manager_interface }}"

- name: Read the installed partitions
  ansible.builtin.slurp:
    src: /etc/opensm/partitions.conf
  register: subnet_manager_old_partitions
  failed_when: false

- name: Work out the next partitions
  vars:
    subnet_manager_installed_files: >-
      {{ subnet_manager_peers | map('extract', hostvars)
         | map(attribute='subnet_manager_old_partitions.content', default='') | map('b64decode') }}
  ansible.builtin.set_fact:
    subnet_manager_next: >-
      {{ lookup('ansible.builtin.file', subnet_manager_files ~ '/partitions.conf', rstrip=false)
         | aifactory.iac.infiniband_partitions(
             subnet_manager_duty, subnet_manager_installed_files, subnet_manager_leave, subnet_manager_join) }}

- name: Warn of nodes that wait for a handover
  ansible.builtin.debug:
    msg: "{{ subnet_manager_next.warnings | join(' ') }}"
  when: subnet_manager_next.warnings != []

# IPoIB has a carrier only once a subnet manager has made the port active.
- name: See whether the subnet is up
  ansible.builtin.command:
    argv: [cat, "/sys/class/net/{{ subnet_manager_interface }}/operstate"]
  register: subnet_manager_state
  changed_when: false
  failed_when: false
  check_mode: false

- name: Prepare for the management keys
  ansible.builtin.import_tasks: keys.yml
  when: subnet_manager_has_tenants

- name: Say that the routing stays as it is
  ansible.builtin.debug:
    msg: >-
      The {{ subnet_manager_duty.fabric }} subnet is up, so OpenSM keeps {{ subnet_manager_routing }}.
      To route it as planned, which stalls traffic for a sweep, set `subnet_manager_allow_reroute`.
  when: subnet_manager_keeps_routing

- name: Install the roots
  ansible.builtin.copy:
    content: "{{ subnet_manager_roots }}"
    dest: /etc/opensm/root-guids.conf
    mode: "0644"
  register: subnet_manager_roots_after
  when:
    - subnet_manager_roots != ''
    - not (subnet_manager_keeps_routing and subnet_manager_routing.root_guid_file | default('') == '(null)')

- name: Install the partitions
  ansible.builtin.copy:
    content: "{{ subnet_manager_next.text }}"
    dest: /etc/opensm/partitions.conf
    mode: "0644"
  register: subnet_manager_partitions

- name: Configure OpenSM
  ansible.builtin.template:
    src: opensm.conf.j2
    dest: /etc/opensm/opensm.conf
    mode: "{{ '0600' if subnet_manager_has_keys else '0644' }}"
    backup: "{{ subnet_manager_rekeys }}"
  register: subnet_manager_config
  no_log: "{{ subnet_manager_has_keys }}"

- name: Give root's diagnostics the keys
  ansible.builtin.copy:
    content: |
      # Written by aifactory.iac.subnet_manager.
      m_key={{ subnet_manager_keys.m_key }}
      sa_key={{ subnet_manager_keys.sa_key }}
    dest: /etc/infiniband-diags/ibdiag.conf
    mode: "0600"
  no_log: true
  when: subnet_manager_has_tenants

- name: Bind OpenSM to the planned port
  ansible.builtin.lineinfile:
    path: /etc/default/opensm
    regexp: ^PORTS=
    line: PORTS={{ subnet_manager_guid }}
    create: true
    mode: "0644"
  register: subnet_manager_ports

- name: Check whether OpenSM is older than its files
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
  vars:
    subnet_manager_written: "{{ [subnet_manager_roots_after, subnet_manager_partitions, subnet_manager_config] }}"
  ansible.builtin.service:
    name: "{{ subnet_manager_service }}"
    state: "{{ 'restarted' if subnet_manager_written | select('changed') or subnet_manager_running.stale else 'started' }}"
    enabled: true
  throttle: 1
  when: subnet_manager_is_installed

- name: Confirm that the nodes have left
  ansible.builtin.include_tasks: parked.yml
  when: subnet_manager_next.leaving != [] and not ansible_check_mode
