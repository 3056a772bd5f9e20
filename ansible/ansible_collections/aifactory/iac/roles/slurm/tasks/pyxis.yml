---
- name: Make the folders of pyxis and enroot
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: "{{ ['/etc/slurm/plugstack.conf.d'] + ([slurm_container_folder, '/etc/enroot/enroot.conf.d', '/etc/enroot/hooks.d'] if slurm_is_worker else []) }}"

- name: Include the folder of SPANK plugins in Slurm's config
  ansible.builtin.lineinfile:
    path: /etc/slurm/plugstack.conf
    line: include /etc/slurm/plugstack.conf.d/*.conf
    regexp: ^include\s+/etc/slurm/plugstack\.conf\.d/
    create: true
    mode: "0644"

# Optional, or an upgrade of Slurm would stop every job until pyxis has followed it.
- name: Load pyxis
  ansible.builtin.copy:
    content: |
      # Written by aifactory.iac.slurm
      optional {{ slurm_pyxis.stdout_lines[0] }} runtime_path={{ slurm_container_folder }} container_scope=job
    dest: /etc/slurm/plugstack.conf.d/aifactory-pyxis.conf
    mode: "0644"
  register: slurm_plugstack

# pyxis makes each user's folder, as root. In a shared home, a job's nodes would overwrite each other.
- name: Keep containers on the node
  ansible.builtin.copy:
    content: |
      # Written by aifactory.iac.slurm
      {% for kind in ['runtime', 'data', 'cache'] %}
      ENROOT_{{ kind | upper }}_PATH {{ slurm_container_folder }}/$(id -u)/{{ kind }}
      {% endfor %}
    dest: /etc/enroot/enroot.conf.d/50-aifactory.conf
    mode: "0644"
  when: slurm_is_worker

- name: Pass PMIx and PyTorch's ranks into containers
  ansible.builtin.file:
    src: /usr/share/enroot/hooks.d/{{ item }}
    dest: /etc/enroot/hooks.d/{{ item }}
    state: link
    force: "{{ ansible_check_mode }}"
  loop: [50-slurm-pmi.sh, 50-slurm-pytorch.sh]
  when: slurm_is_worker
