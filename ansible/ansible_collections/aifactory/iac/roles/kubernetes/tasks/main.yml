---
- name: Require the output of today's site file  # noqa: run-once[task]
  aifactory.iac.fresh_output:
    generated: "{{ aifactory_generated | default('') }}"
  run_once: true

- name: Set up Kubernetes, unless another tool does
  when:
    - kubernetes_api_address is defined
    - "'scheduler' not in aifactory_managed_elsewhere"
  block:
    - name: Check that each tenant's nodes have been handed over
      ansible.builtin.include_role:
        name: aifactory.iac.node
        tasks_from: owner
      when: groups.tenants_kubernetes is defined

    - name: Choose the host that coordinates this cluster
      ansible.builtin.import_tasks: speaker.yml

    - name: Check that each changed chart is one of the site's
      ansible.builtin.assert:
        that: kubernetes_unknown | length == 0
        fail_msg: "kubernetes_charts: this site has no {{ kubernetes_unknown | join(', ') }}. Choose from: {{ kubernetes_known | join(', ') }}."
        quiet: true
      vars:
        kubernetes_known: "{{ kubernetes_planned_releases | map(attribute='name') }}"
        kubernetes_unknown: "{{ kubernetes_charts | reject('in', kubernetes_known) }}"
      when: kubernetes_is_speaker and not kubernetes_is_tenant

    - name: Stop if the coordinating host has failed
      ansible.builtin.import_tasks: follow.yml
      vars:
        kubernetes_needed: "{{ kubernetes_speaker }}"

    - name: Make the cluster
      ansible.builtin.include_tasks: kubeadm.yml
      when: not kubernetes_is_existing

    - name: Find the adapters that get the Spectrum-X profile
      ansible.builtin.include_tasks: adapters.yml
      when: kubernetes_is_spectrum_x and kubernetes_is_worker

    - name: Choose the coordinating host again, among those that have not failed
      ansible.builtin.import_tasks: speaker.yml

    - name: Apply the labels, charts, networks and pod defaults
      ansible.builtin.include_tasks:
        file: contents.yml
        apply:
          delegate_to: "{{ kubernetes_leader }}"
          become: "{{ not kubernetes_is_existing }}"
          environment: "{{ kubernetes_environment }}"
      when: kubernetes_is_speaker and (kubernetes_is_existing or kubernetes_members | length > 0 or not ansible_check_mode)

    - name: Watch the workers' health
      ansible.builtin.include_tasks: health.yml
      when: not kubernetes_is_existing and kubernetes_is_worker

    - name: Name a worker whose rails were not found
      ansible.builtin.debug:
        msg: >-
          Pending: the Spectrum-X profile. {{ inventory_hostname }} needs the PCI addresses of {{ kubernetes_rails | join(', ') }}
          in node_pci, and then its name in kubernetes_spectrum_x_nodes.
      when: inventory_hostname | lower in hostvars[kubernetes_speaker].kubernetes_rollout.unknown | default([])
