---
- name: Make the folders that nginx serves
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop:
    - "{{ provisioning_root }}"
    - "{{ provisioning_root }}/switches"

- name: Publish the list of switches, and the filter for their first login
  ansible.builtin.copy:
    src: "{{ aifactory_generated }}/provisioning/{{ item }}"
    dest: "{{ provisioning_root }}/{{ item }}"
    mode: "0644"
  loop: [ztp.csv, first-login.yaml]

- name: Publish the ZTP script
  ansible.builtin.template:
    src: cumulus-ztp.j2
    dest: "{{ provisioning_root }}/cumulus-ztp"
    group: www-data
    mode: "0640"
  no_log: true
  diff: false

# A large site has thousands, and to copy each would take a round trip or three.
- name: Publish the configs of the switches that carry OOB
  block:
    - name: Make a temporary folder for the archive
      ansible.builtin.tempfile:
        state: directory
      delegate_to: localhost
      become: false
      register: provisioning_scratch
      changed_when: false
      check_mode: false

    - name: Pack the configs
      ansible.builtin.command:
        argv: >-
          {{ [ansible_playbook_python, '-m', 'tarfile', '--create', provisioning_archive]
             + provisioning_carriers | map('regex_replace', '$', '.yaml') }}
        chdir: "{{ provisioning_configs }}"
      delegate_to: localhost
      become: false
      changed_when: false
      check_mode: false

    - name: Unpack the configs
      ansible.builtin.unarchive:
        src: "{{ provisioning_archive }}"
        dest: "{{ provisioning_root }}/switches"
        owner: root
        group: root
        mode: "0644"
      when: not ansible_check_mode
  always:
    - name: Remove the archive
      ansible.builtin.file:
        path: "{{ provisioning_scratch.path }}"
        state: absent
      delegate_to: localhost
      become: false
      changed_when: false
      check_mode: false
      when: provisioning_scratch.path is defined
