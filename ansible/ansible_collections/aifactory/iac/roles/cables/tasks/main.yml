---
- name: Ask the switch
  aifactory.iac.nvue_links:
    dest: "{{ cables_folder }}/{{ inventory_hostname }}.json"
    fec: "{{ cables_fec }}"
    host: "{{ ansible_host }}"
    port: "{{ switch_port | default(omit) }}"
    username: "{{ switch_username | default(ansible_user) | default(omit) }}"
    password: "{{ switch_password | default(ansible_password) | default(lookup('ansible.builtin.env', 'AIFACTORY_SWITCH_PASSWORD')) }}"
    old_password: "{{ switch_old_password | default(lookup('ansible.builtin.env', 'AIFACTORY_SWITCH_OLD_PASSWORD')) }}"
    tls: "{{ switch_tls | default(omit) }}"
    ca_file: "{{ switch_ca_file | default(omit) }}"
    pins: "{{ switch_pins | default(aifactory_generated ~ '/../pins') }}"
    reattempt_seconds: "{{ switch_reattempt_seconds | default(omit) }}"
    request_seconds: "{{ switch_request_seconds | default(omit) }}"
  when: "'switches' in group_names"

- name: Ask the server
  ansible.builtin.include_tasks: server.yml
  when: "'switches' not in group_names"
