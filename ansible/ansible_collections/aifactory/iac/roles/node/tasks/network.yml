---
- name: Install the program that tries a network change
  ansible.builtin.copy:
    src: aifactory-network
    dest: /usr/local/sbin/aifactory-network
    mode: "0755"

- name: Wait for the end of a change that an earlier run left unconfirmed
  ansible.builtin.command: flock /run/aifactory-network.lock true
  changed_when: false

- name: Read the network of a server in service
  ansible.builtin.slurp:
    src: /etc/netplan/70-aifactory.yaml
  register: node_present
  failed_when: false
  when: node_holds

- name: Compare the network with the plan
  ansible.builtin.copy:
    content: "{{ item.value }}"
    dest: /etc/{{ item.key }}
    mode: "{{ '0600' if 'netplan' in item.key else '0644' }}"
  vars:
    node_texts: ["{{ node_present.content | default('') | b64decode }}", "{{ lookup('ansible.builtin.file', node_netplan, rstrip=false) }}"]
    # `netplan apply` takes a bond down for a moment, and a routing table's number is not worth that.
    node_is_alike: "{{ node_texts | map('regex_replace', 'table: [0-9]+', '') | unique(case_sensitive=true) | length == 1 }}"
    node_files:
      netplan/70-aifactory.yaml: "{{ node_texts[0 if node_is_alike else 1] }}"
      udev/rules.d/70-aifactory-names.rules: "{{ lookup('ansible.builtin.template', 'names.rules.j2') }}"
  loop: "{{ node_files | dict2items }}"
  loop_control:
    label: "{{ item.key }}"
  check_mode: true
  register: node_comparison

- name: Change the network
  when:
    - node_comparison is changed or node_renames | length > 0
    - not ansible_check_mode
  vars:
    node_bonds: "{{ node_network.bonds | default({}) | list if node_require_bonds | bool else [] }}"
    node_renames: "{{ node_ports.found | zip(node_ports.found.values() | map(attribute='interface')) | map('unique') | selectattr(1, 'defined') }}"
  block:
    - name: Try the change
      ansible.builtin.command:
        argv: [/usr/local/sbin/aifactory-network, try, "{{ node_rollback_seconds }}"]
        stdin: >-
          {{ {'files': node_comparison.results | map(attribute='item') | items2dict,
              'renames': dict(node_renames | map('reverse')),
              'by_arp': aifactory_tenant is defined,
              'gateways': aifactory_interfaces.values() | selectattr('gateway', 'defined') | map(attribute='gateway'),
              'bonds': dict(node_bonds | zip(node_bonds | map('extract', aifactory_interfaces) | map(attribute='gateway', default='')))} | to_json }}
      changed_when: true
      register: node_trial

# Outside the block, since `reset_connection` warns of a condition that it inherits.
- name: Reconnect, and confirm the network change
  ansible.builtin.include_tasks: confirm.yml
  when: node_trial is not skipped
