---
# slurmctld ends the jobs of a node that its config no longer has.
- name: Ask the running cluster which nodes have jobs
  ansible.builtin.command:
    argv: [sinfo, --all, --noheader, --Node, --format=%N %C]
    removes: /etc/slurm/slurm.conf
  register: slurm_usage
  changed_when: false
  failed_when: false
  check_mode: false

- name: Check that the new config keeps every node that has jobs
  vars:
    slurm_leaving: "{{ slurm_usage.stdout | default('') | regex_findall('(?m)^(\\S+) [1-9]\\d*/') | difference(slurm_hosts.split()) | sort }}"
  ansible.builtin.assert:
    that: slurm_leaving == []
    fail_msg: >-
      The new config would end the jobs on {{ slurm_leaving[:4] | join(', ') }}, so this cluster keeps its old one.
      Run aifactory.iac.handover, which drains a node before it leaves.
    quiet: true
