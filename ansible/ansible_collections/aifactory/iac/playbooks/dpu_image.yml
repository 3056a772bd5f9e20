---
- name: Publish the DPUs' image, with the site's settings in it
  hosts: admin
  gather_facts: false
  become: true
  tasks:
    - name: Fetch each BFB image, and append bf.cfg
      ansible.builtin.import_role:
        name: aifactory.iac.dpu
        tasks_from: image
      when: aifactory_dpu_images is defined
