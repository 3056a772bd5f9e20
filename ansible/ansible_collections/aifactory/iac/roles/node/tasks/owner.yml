---
# A node keeps its address from one tenant to the next, so the old one's root may still answer there.
# Pulumi gives no fingerprint, and runs the handover before the clusters.
- name: Give a node no key and no address of a tenant before its handover
  when: tenant_check_owners | default(true) | bool and aifactory_fingerprint is defined
  block:
    - name: Ask the leaves which tenant owns each node  # noqa: run-once[task]
      aifactory.iac.node_owners:
        nodes: "{{ ansible_play_hosts }}"
      run_once: true
      register: node_owners

    - name: Leave out a node that has not joined its tenant
      ansible.builtin.fail:
        msg: "{{ node_owners.held[inventory_hostname] }}"
      when: inventory_hostname in node_owners.held
