---
- name: Find the device's hosts  # noqa: run-once[task]
  aifactory.iac.replacement:
    name: "{{ replace_device }}"
    cables: "{{ aifactory_generated }}/plan/cables.csv"
  run_once: true
  register: replace_found

- name: Require the site file, against which the cables are checked  # noqa: run-once[task]
  ansible.builtin.fail:
    msg: There is no site file {{ replace_site | realpath }}. Name it in replace_site.
  run_once: true
  when: replace_site | expanduser | realpath is not file

- name: Group the replaced devices and their LLDP neighbours
  ansible.builtin.add_host:
    name: "{{ item }}"
    groups: "{{ ['replace_cabled'] + ['replaced'] * (item in replace_found.hosts) }}"
  loop: "{{ replace_found.hosts + replace_found.neighbours }}"
  changed_when: false
