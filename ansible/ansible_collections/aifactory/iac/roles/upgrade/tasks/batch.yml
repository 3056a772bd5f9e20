---
- name: Install the image, drain, reboot and undrain batch {{ upgrade_batch + 1 }}
  aifactory.iac.nvue_upgrade:
    partners: "{{ aifactory_partners if switch_check_partners | bool else [] }}"
  when: inventory_hostname in upgrade_rollout.batches[upgrade_batch]
  any_errors_fatal: true
