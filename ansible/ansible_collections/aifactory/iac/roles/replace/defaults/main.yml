---
replace_site: "{{ aifactory_generated }}/../site.yaml"
replace_known_hosts: "{{ '' if replace_is_in_lab else '~/.ssh/known_hosts' }}"
replace_listen_seconds: "{{ 0 if replace_is_in_lab else 35 }}"
replace_device: ""
replace_boot_seconds: 1800
