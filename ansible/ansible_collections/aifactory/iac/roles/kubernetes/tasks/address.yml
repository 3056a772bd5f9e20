---
- name: Configure keepalived
  ansible.builtin.template:
    src: keepalived.conf.j2
    dest: /etc/keepalived/keepalived.conf
    mode: "0644"
  notify: Reload keepalived

- name: Run keepalived
  ansible.builtin.service:
    name: keepalived
    state: started
    enabled: true
  register: kubernetes_keepalived
  ignore_errors: "{{ ansible_check_mode }}"
