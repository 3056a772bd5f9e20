---
- name: Say that the NVLink switch trays get no ZTP
  ansible.builtin.debug:
    msg: >-
      New NVLink switch trays get no ZTP from this run. Set AIFACTORY_NVLINK_PASSWORD, or nvlink_password,
      to a secret from `aifactory password --new-secret`.
  when: not provisioning_has_tray_secret

- name: Serve ZTP to the NVLink switch trays
  when: provisioning_has_tray_secret
  block:
    - name: Make the folders for the trays' ZTP
      ansible.builtin.file:
        path: "{{ item }}"
        state: directory
        mode: "0755"
      loop:
        - "{{ provisioning_root }}/nvos"
        - /etc/nginx/aifactory.d

    - name: Publish the trays' ZTP, which holds no secret
      ansible.builtin.template:
        src: nvos/{{ item }}.j2
        dest: "{{ provisioning_root }}/nvos/{{ item }}"
        mode: "0644"
      loop: [ztp.json, provision, fm_config]

    - name: Tell nginx which tray has which address and hash
      ansible.builtin.template:
        src: nvos/trays.conf.j2
        dest: /etc/nginx/conf.d/aifactory-nvos.conf
        mode: "0600"
      no_log: true
      diff: false
      notify: Restart nginx

    - name: Serve each tray its own hash
      ansible.builtin.template:
        src: nvos/location.conf.j2
        dest: /etc/nginx/aifactory.d/nvos.conf
        mode: "0644"
      notify: Restart nginx

    - name: Send NVOS to its ZTP
      ansible.builtin.template:
        src: nvos/dnsmasq.conf.j2
        dest: /etc/dnsmasq.d/aifactory-nvos.conf
        mode: "0644"
        validate: /usr/sbin/dnsmasq --test --conf-file=%s
      notify: Restart dnsmasq

    - name: Look for a restart of nginx for the trays that an earlier run did not get to
      aifactory.iac.stale_programs:
        programs:
          nginx: [/etc/nginx/conf.d/aifactory-nvos.conf, /etc/nginx/aifactory.d/nvos.conf]
      register: provisioning_running
      changed_when: provisioning_running.stale is truthy
      notify: Restart nginx

    - name: Look for a restart of dnsmasq for the trays that an earlier run did not get to
      aifactory.iac.stale_programs:
        programs:
          dnsmasq: [/etc/dnsmasq.d/aifactory-nvos.conf]
      register: provisioning_running
      changed_when: provisioning_running.stale is truthy
      notify: Restart dnsmasq
