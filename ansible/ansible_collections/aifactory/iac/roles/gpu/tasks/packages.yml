---
- name: Find the driver's missing packages
  aifactory.iac.gpu_packages:
    driver: "{{ gpu_host.driver }}"
    of_driver: "{{ gpu_driver_packages }}"
    others: "{{ gpu_other_packages }}"
    optional: "{{ ['datacenter-gpu-manager-exporter'] if gpu_lacks_dcgm_exporter else [] }}"
  register: gpu_installing

- name: Remove the packages of another driver branch
  ansible.builtin.apt:
    name: "{{ gpu_installing.remove }}"
    state: absent
    allow_change_held_packages: true
  when: gpu_installing.remove != [] and not ansible_check_mode

- name: Install the driver's daemons
  ansible.builtin.apt:
    name: "{{ gpu_installing.install }}"
    allow_downgrade: true
    allow_change_held_packages: true
    install_recommends: false
    # Never at the cost of the driver.
    fail_on_autoremove: true
    policy_rc_d: 101
  when: gpu_installing.install != [] and not ansible_check_mode

- name: Hold the driver and its daemons in apt
  ansible.builtin.command:
    argv: "{{ ['apt-mark', 'hold'] + gpu_installing.hold }}"
  changed_when: true
  when: gpu_installing.hold != []
