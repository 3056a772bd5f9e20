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

- name: Choose the host that coordinates this cluster
  ansible.builtin.import_tasks: speaker.yml

# Each is asked, whatever the play's limit: any member can let the others in.
- name: Look for the control plane's members
  ansible.builtin.stat:
    path: "{{ kubernetes_admin_config }}"
    get_checksum: false
  delegate_to: "{{ item }}"
  loop: "{{ kubernetes_control_plane if kubernetes_is_speaker else [] }}"
  ignore_unreachable: true
  register: kubernetes_members_found

- name: Note the members of this cluster
  ansible.builtin.set_fact:
    kubernetes_members: >-
      {{ hostvars[kubernetes_speaker].kubernetes_members_found.results
         | selectattr('stat', 'defined') | selectattr('stat.exists') | map(attribute='item') }}

- name: Refuse to start a second cluster
  ansible.builtin.assert:
    that:
      - kubernetes_hosts | map('extract', hostvars) | selectattr('kubernetes_joined.stat.exists') | length == 0
      - kubernetes_members_found.results | rejectattr('stat', 'defined') | length == 0
      - kubernetes_leader in ansible_play_hosts
    fail_msg: >-
      No server of the control plane that answers is in a cluster. A new one starts only if all of them answer,
      {{ kubernetes_leader }} is in the play, and no host has joined another.
      For an existing cluster, set kubernetes_kubeconfig.
    quiet: true
  when: kubernetes_is_speaker and kubernetes_members | length == 0

- name: Compare a running cluster with the plan
  ansible.builtin.include_tasks: fixed.yml
  when: kubernetes_is_speaker and kubernetes_members | length > 0

- name: Stop if the coordinating host has failed
  ansible.builtin.import_tasks: follow.yml
  vars:
    kubernetes_needed: "{{ kubernetes_speaker }}"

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

- name: Stop if kubeadm init has failed
  ansible.builtin.import_tasks: follow.yml
  vars:
    kubernetes_needed: "{{ kubernetes_leader }}"
  when: kubernetes_members | length == 0

- name: Choose the coordinating host again, among those that have not failed
  ansible.builtin.import_tasks: speaker.yml

- name: List the hosts that are yet to join
  ansible.builtin.set_fact:
    kubernetes_joiners: >-
      {{ kubernetes_hosts | reject('eq', kubernetes_leader) | map('extract', hostvars)
         | rejectattr('kubernetes_joined.stat.exists') | map(attribute='inventory_hostname') }}
  when: kubernetes_is_speaker

- name: Join the cluster
  ansible.builtin.include_tasks: join.yml
  when: not kubernetes_joined.stat.exists and inventory_hostname != kubernetes_leader

- name: Maintain the control plane
  ansible.builtin.include_tasks: control_plane.yml
  when: kubernetes_is_control

- name: Install Helm
  ansible.builtin.include_tasks: helm.yml
  when: inventory_hostname == kubernetes_leader
