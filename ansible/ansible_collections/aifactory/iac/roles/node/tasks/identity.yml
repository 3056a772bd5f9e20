---
- name: Check the server's identity, and record it
  aifactory.iac.server_identity:
    name: "{{ inventory_hostname }}"
    site: "{{ aifactory_slug }}"
    id: "{{ aifactory_id }}"
    serial: "{{ aifactory_serial | default('') }}"
    allow: "{{ node_allow }}"
