---
- name: Install the script that names the adapters
  ansible.builtin.template:
    src: aifactory-name-adapters.j2
    dest: /usr/local/sbin/aifactory-name-adapters
    mode: "0755"

- name: Name the adapters whenever an InfiniBand interface appears
  ansible.builtin.copy:
    src: 99-aifactory-adapters.rules
    dest: /etc/udev/rules.d/
    mode: "0644"

- name: Mask rdma-ndd, which would put the kernel's names back
  ansible.builtin.file:
    src: /dev/null
    dest: /etc/systemd/system/rdma-ndd.service
    state: link
    follow: false
    force: true
  register: subnet_manager_mask

- name: Stop rdma-ndd  # noqa: no-handler
  ansible.builtin.service:
    name: rdma-ndd
    state: stopped
  register: subnet_manager_stopping
  failed_when: subnet_manager_stopping is failed and 'not find' not in subnet_manager_stopping.msg
  when: subnet_manager_mask is changed

- name: Name the adapters now
  ansible.builtin.command:
    argv: "{{ ['bash', '-s'] + (['--', '--dry-run'] if ansible_check_mode else []) }}"
    stdin: "{{ lookup('ansible.builtin.template', 'aifactory-name-adapters.j2') }}"
  register: subnet_manager_naming
  changed_when: subnet_manager_naming.stdout != ''
  failed_when: subnet_manager_naming.rc != 0 and not ansible_check_mode
  check_mode: false
