---
- name: Require the output of today's site file  # noqa: run-once[task]
  aifactory.iac.fresh_output:
    generated: "{{ aifactory_generated | default('') }}"
  run_once: true

- name: Publish the image of each compute group
  ansible.builtin.include_tasks: publish.yml
  loop: "{{ aifactory_dpu_images | default([]) }}"
  loop_control:
    loop_var: dpu_image
    label: "{{ dpu_image.path }}"
