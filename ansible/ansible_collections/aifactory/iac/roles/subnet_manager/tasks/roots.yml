---
- name: Read the installed roots
  ansible.builtin.slurp:
    src: "{{ subnet_manager_roots_file }}"
  register: subnet_manager_roots_before
  failed_when: false

# It sends only directed queries, so it needs no subnet manager and disturbs none.
# On XDR an adapter has two devices, and `smi` is the one that carries such queries.
- name: Discover the fabric
  ansible.builtin.shell:
    cmd: >-
      timeout 600 ibnetdiscover
      {% if subnet_manager_discover_from %}
      --Ca "$(cd /sys/class/net/{{ subnet_manager_discover_from | quote }}/device/infiniband && { ls -d smi* 2>/dev/null || ls; })"
      {% endif %}
  register: subnet_manager_fabric
  changed_when: false
  failed_when: false
  check_mode: false

- name: Pick out the planned roots
  ansible.builtin.set_fact:
    subnet_manager_roots: >-
      {{ subnet_manager_fabric.stdout
         | aifactory.iac.infiniband_roots(subnet_manager_files, inventory_hostname, subnet_manager_old_roots) }}

- name: Say that no root was found
  ansible.builtin.debug:
    msg: >-
      ibnetdiscover shows no root of {{ subnet_manager_duty.fabric }}, so the subnet manager has to guess them.
      Run this again once {{ inventory_hostname }} reaches the top tier. {{ subnet_manager_fabric.stderr_lines[-1:] | join }}
  when: subnet_manager_roots == ''
