---
- name: Start an admin server on a simulated storage fabric
  hosts: localhost
  gather_facts: false
  vars:
    host: "{{ molecule_ephemeral_directory }}/host"
    out: "{{ molecule_ephemeral_directory }}/generated"
    fabric: "{{ out }}/infiniband/storage/fabric.net"
  tasks:
    - name: Build the site, and start a host
      ansible.builtin.command:
        argv: "{{ item }}"
        chdir: "{{ playbook_dir }}"
      loop:
        - [aifactory, build, files/site.yaml, --out, "{{ out }}"]
        - [../throwaway-host, up, "{{ host }}"]
      changed_when: true

    - name: Give it the fabric and its two adapters
      vars:
        guids: >-
          {{ lookup('ansible.builtin.file', fabric) | regex_findall('H-(\w+)" # "m-admin01 ') | map('int', base=16) }}
      ansible.builtin.command:
        argv: "{{ [playbook_dir ~ '/../throwaway-host', 'exec', host] + item }}"
      loop:
        - [start-stop-daemon, --start, --background, --exec, /usr/bin/ibsim, --, -s, -n, -r, "{{ fabric }}"]
        - ["{{ playbook_dir }}/adapters", 127.0.0.1, "st1={{ guids[0] | int + 1 }}", "st2={{ guids[1] | int + 1 }}"]
      changed_when: true
