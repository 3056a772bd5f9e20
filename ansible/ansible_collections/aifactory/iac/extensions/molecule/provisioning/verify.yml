---
- name: Look at the admin server
  hosts: m-admin01
  gather_facts: false
  vars_files:
    - "{{ molecule_ephemeral_directory }}/host/variables.yml"
  tasks:
    - name: Fetch the ZTP script
      ansible.builtin.uri:
        url: http://{{ ansible_host }}:8080/cumulus-ztp
        return_content: true
        use_proxy: false
      register: script
      failed_when: "'CUMULUS-AUTOPROVISIONING' not in script.content"

    - name: Check that dnsmasq listens for DHCP
      ansible.builtin.command: ss --no-header --listening --udp --processes sport = 67
      register: sockets
      changed_when: false
      failed_when: "'dnsmasq' not in sockets.stdout"
