---
- name: Require the output of today's site file  # noqa: run-once[task]
  aifactory.iac.fresh_output:
    generated: "{{ aifactory_generated | default('') }}"
  run_once: true

- name: Leave the servers to the tool that manages them
  ansible.builtin.meta: end_role
  when: "'nodes' in aifactory_managed_elsewhere"

- name: Leave the GPUs to a GPU Operator that brings the driver
  ansible.builtin.meta: end_role
  when: gpu_has_operators_driver and aifactory_gpus.count | int > 0

- name: Check that this is the planned server
  ansible.builtin.include_role:
    name: aifactory.iac.node
    tasks_from: identity

- name: Set up a worker that has no GPU
  ansible.builtin.include_tasks: cpu_worker.yml
  when: aifactory_gpus.count | int == 0 and gpu_node_exporter | bool

- name: End here on a worker that has no GPU
  ansible.builtin.meta: end_role
  when: aifactory_gpus.count | int == 0

- name: Read the driver's state
  aifactory.iac.gpu_state:
  register: gpu_host

# Before its package comes, which would start it.
- name: Leave IMEX to Kubernetes's DRA driver
  ansible.builtin.import_tasks: mask_imex.yml
  when: gpu_masks_imex

- name: Install the packages
  ansible.builtin.import_tasks: packages.yml

- name: Load the kernel modules
  ansible.builtin.import_tasks: modules.yml

- name: Run the daemons
  ansible.builtin.import_tasks: daemons.yml

- name: Set up the health check
  ansible.builtin.import_tasks: health.yml
