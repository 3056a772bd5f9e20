---
subnet_manager_duty: "{{ aifactory_subnet_manager }}"
subnet_manager_files: "{{ aifactory_generated }}/infiniband/{{ subnet_manager_duty.fabric }}"
subnet_manager_runs_ufm: >-
  {{ 'subnet_managers' in group_names
     and (subnet_manager_software == 'ufm' or (subnet_manager_software == 'auto' and 'ufm' in group_names)) }}
subnet_manager_interface: "{{ subnet_manager_interfaces[subnet_manager_duty.port] | default(subnet_manager_duty.port) }}"
# An IPoIB address ends in its port's GUID.
subnet_manager_guid: 0x{{ (subnet_manager_address.stdout | replace(':', ''))[-16:] }}
# A dry run installs nothing, so it may find no service to ask about.
subnet_manager_is_installed: "{{ not (ansible_check_mode and subnet_manager_installing is changed) }}"
subnet_manager_ufm_folder: /opt/ufm/files/conf

# Given roots that it cannot find, updn routes nothing. Given none, it finds them, except in a lone
# pair of switches, where minhop cannot deadlock.
subnet_manager_settings: >-
  {{ dict(lookup('ansible.builtin.file', subnet_manager_files ~ '/opensm.conf') | regex_findall('(?m)^(\w+) (.*)'))
     | combine({} if subnet_manager_duty.roots_known else {'root_guid_file': '(null)'})
     | combine({} if subnet_manager_duty.roots_known or subnet_manager_duty.has_spines else {'routing_engine': 'minhop'}) }}
