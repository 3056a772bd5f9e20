---
- name: Look at the subnet manager
  hosts: m-admin01
  gather_facts: false
  vars_files:
    - "{{ molecule_ephemeral_directory }}/host/variables.yml"
  tasks:
    - name: Wait for OpenSM to bring the subnet up
      ansible.builtin.wait_for:
        path: /var/log/opensm.log
        search_regex: SUBNET UP
        timeout: 60

    - name: Read the second adapter's description
      ansible.builtin.command: cat /sys/class/net/st2/device/infiniband/mlx5_1/node_desc
      register: described
      changed_when: false
      failed_when: described.stdout != 'm-admin01 mlx5_1'
