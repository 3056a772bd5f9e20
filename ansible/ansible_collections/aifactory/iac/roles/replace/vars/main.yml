---
# A lab's devices have the names of real ones, whose host keys must stay.
replace_is_in_lab: "{{ ansible_host == '127.0.0.1' }}"
replace_nodes: "{{ [] if 'scheduler' in aifactory_managed_elsewhere else [replace_found.device] }}"
replace_names: >-
  {{ [inventory_hostname, ansible_host] + ([inventory_hostname ~ '.' ~ aifactory_domain] if aifactory_domain else []) }}
replace_host_keys: >-
  {{ replace_names if ansible_port | default(22) | int == 22
     else replace_names | map('regex_replace', '^(.+)$', '[\1]:' ~ ansible_port) }}
