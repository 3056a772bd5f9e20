---
- name: Require the output of today's site file  # noqa: run-once[task]
  aifactory.iac.fresh_output:
    generated: "{{ aifactory_generated | default('') }}"
  run_once: true

- name: Leave Slurm to the tool that manages it
  ansible.builtin.meta: end_role
  when: >-
    'scheduler' in aifactory_managed_elsewhere
    or group_names | intersect(['slurm_controllers', 'slurm_logins', 'slurm_workers', 'tenants_slurm']) == []

- name: Check the secrets
  ansible.builtin.import_tasks: check.yml

- name: Check that each tenant's nodes have been handed over
  ansible.builtin.include_role:
    name: aifactory.iac.node
    tasks_from: owner
  when: groups.tenants_slurm is defined

- name: Check that this is the planned server
  ansible.builtin.include_role:
    name: aifactory.iac.node
    tasks_from: identity
  when: "'nodes' not in aifactory_managed_elsewhere"

- name: Install Slurm
  ansible.builtin.import_tasks: packages.yml

- name: Look for restarts that an earlier run did not get to
  aifactory.iac.stale_programs:
    programs:
      munged: [/etc/munge/munge.key]
      mariadbd: [/etc/mysql/conf.d/aifactory-slurm.cnf]
      slurmdbd: [/etc/slurm/slurmdbd.conf]
      slurmctld: "{{ slurm_shared_files + ['/etc/slurm/topology.yaml'] }}"
      slurmd: "{{ slurm_shared_files + ['/etc/slurm/plugstack.conf.d/aifactory-pyxis.conf'] }}"
  register: slurm_running

- name: Ask a worker of each partition about itself
  ansible.builtin.import_tasks: probe.yml

- name: Prepare the controllers' state folder
  ansible.builtin.import_tasks: state.yml
  when: slurm_is_controller

- name: Set up accounting
  ansible.builtin.import_tasks: accounting.yml
  when: slurm_keeps_accounts

# Included, so that its task for all trays does not fall to a controller and get skipped.
- name: Set up IMEX
  ansible.builtin.include_role:
    name: aifactory.iac.gpu
    tasks_from: imex
  vars:
    gpu_imex_rack: "{{ aifactory_rack }}"
    gpu_imex_nodes: "{{ slurm_folder }}/imex/{{ aifactory_rack }}/nodes_config.cfg"
    gpu_imex_shared_channel: "{{ not slurm_has_imex_plugin }}"
  when: slurm_has_imex

- name: Resolve the servers' names to their in-band addresses
  ansible.builtin.import_tasks: names.yml
  when: "'nodes' not in aifactory_managed_elsewhere"

- name: Prepare a worker for jobs
  ansible.builtin.import_tasks: worker.yml
  when: slurm_is_worker

- name: Set up containers
  ansible.builtin.import_tasks: containers.yml

- name: Write the config
  ansible.builtin.import_tasks: config.yml

- name: Run the services
  ansible.builtin.import_tasks: services.yml
  when: slurm_is_installed
