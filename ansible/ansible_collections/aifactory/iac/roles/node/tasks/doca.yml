---
- name: Install DOCA's programs for Spectrum-X
  ansible.builtin.include_tasks: install.yml
  vars:
    node_packages: [doca-dms, doca-spcx-cc]
    node_programs: [/opt/mellanox/doca/services/dms/dmsd, /opt/mellanox/doca/tools/doca_spcx_cc]
    node_remedy: Give it DOCA's repository, or set node_spectrum_x to false.
