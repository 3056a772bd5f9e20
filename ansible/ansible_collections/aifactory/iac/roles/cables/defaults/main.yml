---
cables_folder: "{{ aifactory_generated }}/../lldp"
cables_fec: true
cables_packages: "{{ [] if 'nodes' in aifactory_managed_elsewhere | default([]) or 'ufm' in group_names else ['lldpd'] }}"
cables_listen_seconds: 35
