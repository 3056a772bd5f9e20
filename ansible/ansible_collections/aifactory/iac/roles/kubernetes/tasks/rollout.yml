---
- name: Check the limit, and that each name is a worker's
  ansible.builtin.assert:
    that:
      - kubernetes_reboots_at_once | string is match('([1-9][0-9]*%?)?$')
      - query('ansible.builtin.inventory_hostnames', item) | intersect(kubernetes_any_workers) | length > 0
    fail_msg: >-
      kubernetes_spectrum_x_nodes takes workers or their groups, and kubernetes_reboots_at_once a number
      or a percentage above 0. They have '{{ item }}' and '{{ kubernetes_reboots_at_once }}'.
    quiet: true
  vars:
    kubernetes_any_workers: "{{ groups.kubernetes_workers | default([]) + groups.tenants_kubernetes | default([]) }}"
  loop: "{{ kubernetes_named or ['all'] }}"

- name: Read how many nodes may be in maintenance at once
  ansible.builtin.command:
    argv:
      - kubectl
      - get
      - maintenanceoperatorconfigs.maintenance.nvidia.com/default
      - --namespace={{ kubernetes_maintenance.metadata.namespace }}
      - --ignore-not-found
      - --output=jsonpath={.spec.maxParallelOperations}
  register: kubernetes_in_force
  changed_when: false
  failed_when: kubernetes_in_force.rc != 0 and "doesn't have a resource type" not in kubernetes_in_force.stderr
  check_mode: false

- name: Decide who gets the Spectrum-X profile
  ansible.builtin.set_fact:
    kubernetes_rollout: "{{ kubernetes_present | aifactory.iac.spectrum_x_rollout(**kubernetes_state) }}"
  vars:
    kubernetes_state:
      templates: "{{ query('ansible.builtin.file', *kubernetes_templates) | map('from_yaml') }}"
      profiles: "{{ dict(kubernetes_nodes.stdout | regex_findall('(?m)^([^,]+),.*,(.+)$')) }}"
      new: "{{ [] if kubernetes_is_existing else kubernetes_nodes.stdout | regex_findall('(?m)^([^,]+),,') }}"
      adapters: "{{ dict(ansible_play_hosts | intersect(kubernetes_workers) | map('extract', hostvars, 'kubernetes_adapters')) }}"
      named: >-
        {{ query('ansible.builtin.inventory_hostnames', kubernetes_named | join(',')) | intersect(kubernetes_workers) | map('lower')
           if kubernetes_named else [] }}
      at_once: "{{ kubernetes_in_force.stdout }}"

- name: Name the workers that wait for the profile
  ansible.builtin.debug:
    msg: >-
      Pending: the Spectrum-X profile of {{ kubernetes_rollout.waiting | join(', ') }}. NVIDIA's operator evicts a node's pods
      and reboots it for that. List the nodes that may reboot in kubernetes_spectrum_x_nodes.
  when: kubernetes_rollout.waiting | length > 0

# A lower limit must hold before the first label does.
- name: Change the limit of a running operator
  ansible.builtin.import_tasks: apply.yml
  vars:
    kubernetes_what: the limit of reboots
    kubernetes_manifests: "{{ kubernetes_limit | to_json }}"
  when: kubernetes_in_force.stdout | length > 0
