---
- name: Publish the DPUs' image, with the site's settings in it
  hosts: admin
  gather_facts: false
  become: true
  tasks:
    - name: Fetch the BFB image, and append bf.cfg
      ansible.builtin.import_role:
        name: aifactory.iac.dpu
        tasks_from: image
      when: aifactory_dpu_image is defined
