---
- name: Publish the image
  vars:
    dpu_image_password: "{{ dpu_arm_password | default(lookup('ansible.builtin.env', 'AIFACTORY_DPU_ARM_PASSWORD')) }}"
    dpu_image_file: "{{ dpu_image_root }}/{{ dpu_image.path }}"
    # Two compute groups may append different settings to one of NVIDIA's images.
    dpu_image_parts: /var/cache/aifactory/bfb/{{ (dpu_image.source ~ dpu_image.folder | regex_replace('^dpus', '')) | hash('sha1') }}
  block:
    - name: Require the password of the Arm sides
      ansible.builtin.assert:
        that: dpu_image_password is truthy
        fail_msg: No password was given for the DPUs' image. Set dpu_arm_password from a vault, or AIFACTORY_DPU_ARM_PASSWORD.
        quiet: true

    - name: Make the folders
      ansible.builtin.file:
        path: "{{ item.path }}"
        state: directory
        mode: "{{ item.mode }}"
      loop:
        - {path: "{{ dpu_image_parts }}", mode: "0700"}
        - {path: "{{ dpu_image_file | dirname }}", mode: "0755"}
      register: dpu_image_folders

    - name: Look for NVIDIA's image
      ansible.builtin.stat:
        path: "{{ dpu_image_parts }}/1.bfb"
        get_checksum: false
      register: dpu_image_fetched

    - name: Fetch the BFB image, and append the site's settings
      when: not (ansible_check_mode and dpu_image_folders is changed)
      block:
        - name: Fetch the BFB image
          ansible.builtin.get_url:
            url: "{{ dpu_image.source }}"
            dest: "{{ dpu_image_parts }}/1.bfb"
            mode: "0600"
          when: not dpu_image_fetched.stat.exists

        - name: Write bf.cfg, with the password's hash
          ansible.builtin.copy:
            content: |
              {{ lookup('ansible.builtin.file', aifactory_generated ~ '/' ~ dpu_image.folder ~ '/bf.cfg') }}
              ubuntu_PASSWORD='{{ dpu_image_password | aifactory.iac.crypt_hash }}'
            dest: "{{ dpu_image_parts }}/2.cfg"
            mode: "0600"
          no_log: true

        - name: Append bf.cfg to the image
          ansible.builtin.assemble:
            src: "{{ dpu_image_parts }}"
            dest: "{{ dpu_image_file }}"
            mode: "0644"
          diff: false
