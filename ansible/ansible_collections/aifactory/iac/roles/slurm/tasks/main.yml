---
- name: Require the output of today's site file  # noqa: run-once[task]
  aifactory.iac.fresh_output:
    generated: "{{ aifactory_generated | default('') }}"
  run_once: true

- name: Leave Slurm to the tool that manages it
  ansible.builtin.meta: end_role
  when: >-
    'scheduler' in aifactory_managed_elsewhere
    or group_names | intersect(['slurm_controllers', 'slurm_logins', 'slurm_workers']) == []

- name: Check the secrets
  ansible.builtin.import_tasks: check.yml

- name: Install Slurm
  ansible.builtin.import_tasks: packages.yml

- name: Look for restarts that an earlier run did not get to
  aifactory.iac.stale_programs:
    programs:
      munged: [/etc/munge/munge.key]
      mariadbd: [/etc/mysql/conf.d/aifactory-slurm.cnf]
      slurmdbd: [/etc/slurm/slurmdbd.conf]
      slurmctld: "{{ slurm_shared_files }}"
      slurmd: "{{ slurm_shared_files }}"
      nvidia-imex: [/etc/nvidia-imex/nodes_config.cfg]
  register: slurm_running

- name: Ask a worker about itself
  ansible.builtin.import_tasks: probe.yml

- name: Prepare the controllers' state folder
  ansible.builtin.import_tasks: state.yml
  when: slurm_is_controller

- name: Set up accounting
  ansible.builtin.import_tasks: accounting.yml
  when: slurm_keeps_accounts

- name: Set up IMEX
  ansible.builtin.import_tasks: imex.yml
  when: slurm_is_worker and slurm_runs_imex

- name: Write the config
  ansible.builtin.import_tasks: config.yml

- name: Run the services
  ansible.builtin.import_tasks: services.yml
  when: slurm_is_installed
