---
- name: Look at the admin server
  hosts: m-admin01
  gather_facts: false
  vars_files:
    - "{{ molecule_ephemeral_directory }}/host/variables.yml"
  tasks:
    - name: Check that a node's name is its in-band address
      ansible.builtin.command: dig +short @10.62.255.11 m-u001-n01
      register: answer
      changed_when: false
      failed_when: answer.stdout != '10.64.0.11'

    - name: Check that NTP and syslog are served
      ansible.builtin.command: ss --no-header --listening --udp --processes
      register: sockets
      changed_when: false
      failed_when: "'chronyd' not in sockets.stdout or 'rsyslogd' not in sockets.stdout"

    - name: Check that it holds OOB's next hop
      ansible.builtin.command: ip address show dev mgmt
      register: addresses
      until: "'10.62.255.205/32' in addresses.stdout"
      retries: 10
      delay: 1
      changed_when: false
