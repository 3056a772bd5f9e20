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

subnet_manager_planned: >-
  {{ dict(lookup('ansible.builtin.file', subnet_manager_files ~ '/opensm.conf') | regex_findall('(?m)^(\w+) (.*)')) }}
# Given roots that it cannot find, updn routes nothing. Given none, it looks for them, except in a lone
# pair of switches, where minhop cannot deadlock.
subnet_manager_settings: >-
  {{ subnet_manager_planned
     | combine({} if subnet_manager_roots else {'root_guid_file': '(null)'})
     | combine({} if subnet_manager_roots or subnet_manager_duty.has_spines else {'routing_engine': 'minhop'}) }}

subnet_manager_routing: >-
  {{ dict(subnet_manager_installed.content | default('') | b64decode | regex_findall('(?m)^(routing_engine|root_guid_file) (.*)')) }}
subnet_manager_keeps_routing: >-
  {{ subnet_manager_state.stdout == 'up' and not subnet_manager_allow_reroute | bool
     and subnet_manager_settings | combine(subnet_manager_routing) != subnet_manager_settings }}

# Until it has roots, UFM keeps its own file for them, and its own last resort.
subnet_manager_ufm_settings: >-
  {{ subnet_manager_planned | dict2items | rejectattr('key', 'in', ['partition_config_file', 'root_guid_file']) | items2dict
     | combine({'root_guid_file': subnet_manager_ufm_folder ~ '/opensm/root_guid.conf'} if subnet_manager_gives_roots else
               {'routing_engine': subnet_manager_planned.routing_engine | replace(',no_fallback', '')}) }}
subnet_manager_has_own_roots: >-
  {{ subnet_manager_old_roots is search('(?m)^\w') and 'aifactory' not in subnet_manager_old_roots }}
subnet_manager_gives_roots: "{{ subnet_manager_roots != '' and (subnet_manager_duty.roots_known or not subnet_manager_has_own_roots) }}"
subnet_manager_old_roots: "{{ subnet_manager_roots_before.content | default('') | b64decode }}"
