---
- name: Remove the last answer, so that a server that fails is not judged by it
  aifactory.iac.lldp_file:
    dest: "{{ cables_folder }}/{{ inventory_hostname }}.json"

# Nothing here fails, since Ansible would not go on to the switches if every server did.
- name: Read lldpd
  become: true
  block:
    - name: Install lldpd
      ansible.builtin.apt:
        name: "{{ cables_packages }}"
      register: cables_installing
      failed_when: false
      when: cables_packages | length > 0

    # A new image has no package lists.
    - name: Fetch apt's lists, and try again
      ansible.builtin.apt:
        name: "{{ cables_packages }}"
        update_cache: true
      register: cables_retrying
      failed_when: false
      when: cables_installing is reachable and 'msg' in cables_installing and not ansible_check_mode

    - name: Wait for lldpd to hear its neighbours  # noqa: no-handler
      ansible.builtin.wait_for:
        timeout: "{{ cables_listen_seconds }}"
      when: (cables_installing is changed or cables_retrying is changed) and not ansible_check_mode

    - name: Read the LLDP neighbours
      ansible.builtin.command:
        argv: [lldpctl, -f, json]
      register: cables_heard
      changed_when: false
      failed_when: false
      when: cables_installing is reachable

- name: Save the LLDP neighbours
  aifactory.iac.lldp_file:
    dest: "{{ cables_folder }}/{{ inventory_hostname }}.json"
    content: "{{ cables_heard.stdout }}"
  when: cables_heard.rc | default(1) == 0

- name: Say why there is no answer
  ansible.builtin.debug:
    msg: "{{ inventory_hostname }} gave no neighbours: {{ cables_heard.stderr | default(cables_heard.msg, true) | default('it is out of reach') }}"
  when: cables_heard.rc | default(1) != 0 and not ansible_check_mode
