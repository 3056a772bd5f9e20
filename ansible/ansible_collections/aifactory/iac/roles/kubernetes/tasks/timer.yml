---
- name: Install the program {{ kubernetes_timer.name }}
  ansible.builtin.copy:
    src: "{{ kubernetes_timer.program }}"
    dest: /usr/local/sbin/{{ kubernetes_timer.name }}
    mode: "0755"

- name: Write the service and the timer of {{ kubernetes_timer.name }}
  ansible.builtin.template:
    src: "{{ item }}.j2"
    dest: /etc/systemd/system/{{ kubernetes_timer.name }}.{{ item }}
    mode: "0644"
  loop: [service, timer]
  register: kubernetes_units

- name: Run the timer of {{ kubernetes_timer.name }}
  ansible.builtin.systemd_service:
    name: "{{ kubernetes_timer.name }}.timer"
    daemon_reload: "{{ kubernetes_units is changed }}"
    enabled: "{{ kubernetes_timer.enabled }}"
    state: "{{ 'started' if kubernetes_timer.enabled else 'stopped' }}"
  when: ansible_facts.service_mgr == 'systemd' and not (ansible_check_mode and kubernetes_units is changed)
