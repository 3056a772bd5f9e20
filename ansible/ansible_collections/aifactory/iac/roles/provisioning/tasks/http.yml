---
- name: Tell nginx which server has which address
  ansible.builtin.copy:
    src: "{{ aifactory_generated }}/provisioning/servers.conf"
    dest: /etc/nginx/aifactory-servers.conf
    mode: "0644"
  notify: Restart nginx

- name: Publish the servers' first account
  ansible.builtin.template:
    src: user-data.j2
    dest: "{{ provisioning_root }}/user-data"
    mode: "0644"

- name: Tell nginx the hash of each switch's own password
  ansible.builtin.template:
    src: switch-hashes.conf.j2
    dest: /etc/nginx/aifactory-switch-hashes.conf
    mode: "0600"
  no_log: true
  diff: false
  notify: Restart nginx

- name: Configure nginx
  ansible.builtin.template:
    src: nginx.conf.j2
    dest: /etc/nginx/conf.d/aifactory.conf
    mode: "0644"
  notify: Restart nginx

- name: Look for a restart of nginx that an earlier run did not get to
  aifactory.iac.stale_programs:
    programs:
      nginx: [/etc/nginx/aifactory-servers.conf, /etc/nginx/aifactory-switch-hashes.conf, /etc/nginx/conf.d/aifactory.conf]
  register: provisioning_running
  changed_when: provisioning_running.stale is truthy
  notify: Restart nginx

- name: Restart nginx before DHCP sends devices to it
  ansible.builtin.meta: flush_handlers

- name: Run nginx
  ansible.builtin.service:
    name: nginx
    state: started
    enabled: true
