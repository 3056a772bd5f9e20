---
# Its own keepalived, since Kubernetes may have the package's.
- name: Run VRRP
  when: admin_services_runs_vrrp
  block:
    - name: Install the check for a route to the outside
      ansible.builtin.copy:
        src: aifactory-has-way-out
        dest: /usr/local/sbin/aifactory-has-way-out
        mode: "0755"

    - name: Configure VRRP
      ansible.builtin.template:
        src: keepalived.conf.j2
        dest: /etc/aifactory/keepalived.conf
        mode: "0644"
      register: admin_services_vrrp_file

    - name: Install the service for VRRP
      ansible.builtin.copy:
        src: aifactory-vrrp.service
        dest: /etc/systemd/system/aifactory-vrrp.service
        mode: "0644"
      register: admin_services_vrrp_unit

    - name: Look for a restart of VRRP that an earlier run did not get to
      aifactory.iac.stale_programs:
        programs:
          keepalived: [/etc/aifactory/keepalived.conf]
      register: admin_services_running

    - name: Start VRRP
      ansible.builtin.systemd_service:
        name: aifactory-vrrp
        state: "{{ 'restarted' if admin_services_vrrp_file is changed or admin_services_running.stale else 'started' }}"
        enabled: true
        daemon_reload: "{{ admin_services_vrrp_unit is changed }}"
      throttle: 1
      when: not (ansible_check_mode and admin_services_vrrp_unit is changed)
