---
- name: Refuse another site's server, or another position's
  aifactory.iac.server_identity:
    name: "{{ inventory_hostname }}"
    site: "{{ aifactory_slug }}"
    id: "{{ aifactory_id }}"
    serial: "{{ aifactory_serial | default('') }}"
    allow: "{{ node_allow }}"
