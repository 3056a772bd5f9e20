---
- name: Look at the admin server
  hosts: m-admin01
  gather_facts: false
  vars_files:
    - "{{ molecule_ephemeral_directory }}/host/variables.yml"
  tasks:
    - name: Check that the ZTP script is there
      ansible.builtin.command: grep --quiet CUMULUS-AUTOPROVISIONING /srv/aifactory/cumulus-ztp
      changed_when: false

    - name: Check that nginx refuses it to what is not a switch
      ansible.builtin.uri:
        url: http://{{ ansible_host }}:8080/cumulus-ztp
        status_code: 403
        use_proxy: false

    - name: Check that dnsmasq listens for DHCP
      ansible.builtin.command: ss --no-header --listening --udp --processes sport = 67
      register: sockets
      changed_when: false
      failed_when: "'dnsmasq' not in sockets.stdout"
