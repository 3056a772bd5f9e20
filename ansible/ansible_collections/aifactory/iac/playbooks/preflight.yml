---
- name: Try the servers
  hosts: nodes:support:ufm
  gather_facts: false
  # Those that are out of reach are what there is to find.
  ignore_unreachable: true
  tasks:
    - name: Look for the programs that the roles do not install
      vars:
        preflight_any_server: [netplan netplan.io]
        preflight_gpu_node: [nvidia-smi the GPU driver, mlxconfig DOCA-Host]
      ansible.builtin.command:
        argv: [sh, -c, 'while read -r line; do command -v "${line%% *}" >/dev/null || echo "$line"; done']
        stdin: "{{ (preflight_any_server + preflight_gpu_node * ('nodes' in group_names)) | join('\n') }}"
      become: true
      check_mode: false
      changed_when: false
      failed_when: false
      register: preflight_server
      when: "'nodes' not in aifactory_managed_elsewhere"

- name: Try the rest, and report
  hosts: all
  gather_facts: false
  tasks:
    - name: List all that is missing or out of reach  # noqa: run-once[task]
      aifactory.iac.preflight:
        stack: "{{ preflight_stack | default(omit) }}"
        seconds: "{{ preflight_seconds | default(omit) }}"
      run_once: true
