---
- name: Power-cycle the nodes of one batch
  aifactory.iac.dpu_config:
    host_bmc: "{{ aifactory_host_bmc | default(undef(hint='This node has no BMC through which to cut its power.')) }}"
    siblings: "{{ dpu_cards[1:] }}"
  any_errors_fatal: true
