---
- name: Check the server's identity
  ansible.builtin.import_role:
    name: aifactory.iac.node
    tasks_from: identity

- name: Look whether the host has joined
  ansible.builtin.stat:
    path: /etc/kubernetes/kubelet.conf
    get_checksum: false
  register: kubernetes_joined

# Each is asked, whatever the play's limit: any member can let the others in.
- name: Look for the control plane's members
  ansible.builtin.stat:
    path: "{{ kubernetes_admin_config }}"
    get_checksum: false
  delegate_to: "{{ item }}"
  loop: "{{ groups.kubernetes_control_plane }}"
  ignore_unreachable: true
  run_once: true  # noqa: run-once[task]
  register: kubernetes_members_found

- name: Refuse to start a second cluster
  ansible.builtin.assert:
    that:
      - not kubernetes_joined.stat.exists
      - kubernetes_members_found.results | rejectattr('stat', 'defined') | length == 0
      - kubernetes_leader in ansible_play_hosts
    fail_msg: >-
      No server of the control plane that answers is in a cluster. A new one starts only if all of them answer,
      {{ kubernetes_leader }} is in the play, and no host has joined another.
      For an existing cluster, set kubernetes_kubeconfig.
    quiet: true
  any_errors_fatal: true
  when: kubernetes_members | length == 0

- name: Compare a running cluster with the plan
  ansible.builtin.include_tasks: fixed.yml
  when: kubernetes_members | length > 0

- name: Install the packages
  ansible.builtin.include_tasks: packages.yml
  when: kubernetes_packages | length > 0

- name: Prepare the host
  ansible.builtin.import_tasks: host.yml

- name: Share the API's address
  ansible.builtin.include_tasks: address.yml
  when: kubernetes_is_control

- name: Restart what has changed, before kubeadm needs it
  ansible.builtin.meta: flush_handlers

- name: Start the control plane
  ansible.builtin.include_tasks: init.yml
  when: kubernetes_members | length == 0 and inventory_hostname == kubernetes_leader

- name: Join the cluster
  ansible.builtin.include_tasks: join.yml
  when: not kubernetes_joined.stat.exists and inventory_hostname != kubernetes_leader

- name: Maintain the control plane
  ansible.builtin.include_tasks: control_plane.yml
  when: kubernetes_is_control

- name: Install Helm
  ansible.builtin.include_tasks: helm.yml
  when: inventory_hostname == kubernetes_leader
