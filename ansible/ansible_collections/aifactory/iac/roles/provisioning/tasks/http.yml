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

- name: Configure nginx
  ansible.builtin.template:
    src: nginx.conf.j2
    dest: /etc/nginx/conf.d/aifactory.conf
    mode: "0644"
  notify: Restart nginx

- name: Restart it now, since a later failure would lose the handler
  ansible.builtin.meta: flush_handlers

- name: Run nginx
  ansible.builtin.service:
    name: nginx
    state: started
    enabled: true
