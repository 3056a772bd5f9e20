---
- name: Look for the health check
  ansible.builtin.stat:
    path: /usr/local/sbin/aifactory-health
  register: gpu_health_check

- name: Make the health check's folders
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: [/etc/aifactory, /var/lib/aifactory]

- name: Only report the faults of a node in service until it has passed once
  ansible.builtin.copy:
    content: "While this file is here, aifactory-health only reports. It goes when the node first passes.\n"
    dest: /var/lib/aifactory/health-report-only
    mode: "0644"
  when: not gpu_health_check.stat.exists and gpu_host.running | intersect(['slurmd', 'kubelet']) != []

- name: Write the health check's settings
  ansible.builtin.copy:
    content: "{{ gpu_health_settings | to_nice_json }}\n"
    dest: /etc/aifactory/health.json
    mode: "0644"

- name: Install the health check
  ansible.builtin.copy:
    src: aifactory_health.py
    dest: /usr/local/sbin/aifactory-health
    mode: "0755"

- name: Run the health check
  ansible.builtin.command: /usr/local/sbin/aifactory-health --once
  register: gpu_health
  changed_when: false
  failed_when: gpu_health.rc not in [0, 1, 2] or gpu_health.stderr != ''
  when: not ansible_check_mode

# On a new site the subnet manager is still to come, so this is no failure.
- name: Report the health check's faults
  ansible.builtin.debug:
    msg: "The health check finds: {{ gpu_health.stdout }}"
  when: gpu_health.stdout | default('') != ''
