---
- name: Find the PCI addresses of the rails' adapters
  ansible.builtin.command:
    argv: "{{ ['realpath', '--canonicalize-existing'] + kubernetes_rails | map('regex_replace', '.+', '/sys/class/net/\\g<0>/device') }}"
  register: kubernetes_devices
  changed_when: false
  failed_when: false
  check_mode: false
  when: not kubernetes_is_existing and kubernetes_rails | length > 0

- name: Keep the adapters' PCI addresses, or else those of the inventory
  ansible.builtin.set_fact:
    kubernetes_adapters:
      - "{{ inventory_hostname | lower }}"
      - "{{ [kubernetes_found, kubernetes_given] | selectattr(kubernetes_rails | length - 1, 'defined') | first | default([]) }}"
  vars:
    kubernetes_found: "{{ kubernetes_devices.stdout_lines | default([]) | map('basename') }}"
    kubernetes_pci: "{{ node_pci | default(aifactory_node_pci) }}"
    kubernetes_given: "{{ kubernetes_rails | select('in', kubernetes_pci) | map('extract', kubernetes_pci) | map('lower') }}"
