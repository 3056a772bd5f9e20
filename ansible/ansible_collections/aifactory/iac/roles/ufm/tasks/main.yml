---
- name: Require the output of today's site file  # noqa: run-once[task]
  aifactory.iac.fresh_output:
    generated: "{{ aifactory_generated | default('') }}"
  run_once: true

- name: Partition the fabric
  when:
    - "'partition_ufms' in group_names and 'nodes' not in aifactory_managed_elsewhere"
    - subnet_manager_software | default('auto') != 'opensm'
  block:
    - name: Choose the appliance whose task partitions the fabric
      ansible.builtin.set_fact:
        ufm_first: >-
          {{ groups.partition_ufms | intersect(ansible_play_batch) | map('extract', hostvars)
             | selectattr('aifactory_subnet_manager.fabric', '==', aifactory_subnet_manager.fabric)
             | map(attribute='inventory_hostname') | min }}

    - name: Give UFM the partitions, once for the fabric
      aifactory.iac.ufm_partitions:
        fabric: "{{ aifactory_subnet_manager.fabric }}"
        partitions: "{{ aifactory_generated }}/infiniband/{{ aifactory_subnet_manager.fabric }}/partitions.conf"
        key_password: "{{ subnet_manager_password | default(lookup('ansible.builtin.env', 'AIFACTORY_SUBNET_MANAGER_PASSWORD')) }}"
        leave: "{{ subnet_manager_leave | default([]) }}"
        join: "{{ subnet_manager_join | default([]) }}"
      register: ufm_verdict
      when: inventory_hostname == ufm_first

    - name: Fail both appliances if the fabric was not partitioned
      ansible.builtin.fail:
        msg: "{{ hostvars[ufm_first].ufm_verdict.msg }}"
      when: hostvars[ufm_first].ufm_verdict is failed
