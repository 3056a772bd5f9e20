---
# A server other than a GPU server may be the one that runs this, so it always counts.
- name: See whether the server is in service  # noqa: risky-shell-pipe
  ansible.builtin.shell: >-
    test {{ aifactory_role | quote }} != node
    || test -e /etc/netplan/70-aifactory.yaml
    || pgrep -x 'slurmd|slurmstepd|kubelet'
    || case $(nvidia-smi --query-compute-apps=pid --format=csv,noheader) in [0-9]*) ;; *) false ;; esac
  register: node_service
  changed_when: false
  failed_when: false
  check_mode: false

- name: Start the count of resets
  ansible.builtin.set_fact:
    node_resets: []

- name: Find the ports
  ansible.builtin.import_tasks: ports.yml

- name: Check that every planned card is there
  vars:
    node_missing: "{{ node_ports.missing | reject('in', node_ports.places) | reject('in', node_arm_ports.hidden) }}"
  ansible.builtin.assert: &require_ports
    that: node_missing == []
    fail_msg: >-
      {{ inventory_hostname }} has no {{ node_missing | join(', ') }}.
      {{ 'A split of its adapters may add them: drain it, and set node_allow_reboot to true.' if node_holds and node_adapters.pending | default({}) else
         'Check its cards, or give the PCI address of each port in node_pci. Its other interfaces are ' ~ node_ports.others | to_json ~ '.' }}
    quiet: true

# A new server reaches no package source before its bond is up.
- name: Install DOCA's programs for Spectrum-X, before a server in service is rebooted for it
  ansible.builtin.include_tasks: doca.yml
  when: node_runs_spectrum_x and node_in_service and not node_holds

- name: Set the firmware, and reset the server until that is in force
  ansible.builtin.import_tasks: firmware.yml

- name: Check that every planned port is there
  vars:
    node_missing: "{{ node_ports.missing | reject('in', node_arm_ports.hidden) }}"
  ansible.builtin.assert: *require_ports
  when: node_holds or node_adapters.pending == {}

- name: Check that the Ethernet ports are Ethernet
  vars:
    node_wrong: "{{ node_ports.found | dict2items | selectattr('value.is_infiniband') | map(attribute='key') | select('in', node_ethernet_ports) }}"
  ansible.builtin.assert:
    that: node_wrong == []
    fail_msg: >-
      On {{ inventory_hostname }}, {{ node_wrong | join(', ') }} should be Ethernet, and are InfiniBand.
      The link type of a DPU is set on its Arm side, by aifactory.iac.dpu_arms.
      For any other card, put LINK_TYPE=2 in node_firmware, and set node_allow_reboot to true.
    quiet: true
  when: node_holds or node_adapters.pending == {}

- name: Say why the network must wait for the DPU, and stop a new server there
  ansible.builtin.debug:
    msg: >-
      {{ inventory_hostname }} still has {{ node_unhidden | join(', ') }}, which its DPU hides once that has the bond.
      Its network is not changed. Run aifactory.iac.dpu_arms with dpu_allow_reboot=true first.
  failed_when: not (node_in_service or ansible_check_mode)
  when: node_unhidden != []

- name: Record whether the network waits for the DPU
  ansible.builtin.set_fact:
    node_awaits_dpu: "{{ node_unhidden != [] }}"
