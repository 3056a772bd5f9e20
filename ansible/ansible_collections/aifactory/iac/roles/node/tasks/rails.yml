---
- name: Install the service for Spectrum-X, which does nothing without its settings
  ansible.builtin.copy:
    src: "{{ item.path | basename }}"
    dest: "{{ item.path }}"
    mode: "{{ item.mode }}"
  loop:
    - {path: /usr/local/sbin/aifactory-spectrum-x, mode: "0755"}
    - {path: /etc/systemd/system/aifactory-spectrum-x.service, mode: "0644"}
  when: node_runs_spectrum_x

- name: Put the rails' files in place
  vars:
    node_renamed: "{{ node_ports.found | dict2items | selectattr('key', 'in', node_rails) | selectattr('value.is_nvidia') }}"
    node_files:
      - path: "{{ node_rdma_file }}"
        text: "{{ lookup('ansible.builtin.template', 'rdma.rules.j2') if node_renamed else '' }}"
      - path: "{{ node_spectrum_x_file }}"
        text: "{{ lookup('ansible.builtin.template', 'spectrum-x.json.j2') if node_runs_spectrum_x else '' }}"
  block:
    - name: Compare the rails' files with the plan
      ansible.builtin.command:
        argv: [sha1sum, "{{ node_rdma_file }}", "{{ node_spectrum_x_file }}"]
      register: node_sums
      changed_when: false
      failed_when: false
      check_mode: false

    - name: Note the rail changes that a server in service must wait for
      ansible.builtin.set_fact:
        node_held_files: "{{ node_wanted | zip(node_hashes) | rejectattr(1, 'in', node_sums.stdout) | map(attribute='0.path') if node_holds else [] }}"
      vars:
        node_wanted: "{{ node_files | selectattr('text') }}"
        node_hashes: "{{ node_wanted | map(attribute='text') | map('hash', 'sha1') }}"

    - name: Write the rails' files that need not wait
      ansible.builtin.copy:
        content: "{{ item.text }}"
        dest: "{{ item.path }}"
        mode: "0644"
      loop: "{{ node_files | selectattr('text') | rejectattr('path', 'in', node_held_files) }}"
      loop_control:
        label: "{{ item.path }}"

    - name: Give the rails' RDMA devices their names
      ansible.builtin.command:
        argv: [rdma, dev, set, "{{ item.value.rdma }}", name, "{{ aifactory_rdma_names[item.key] }}"]
      loop: "{{ node_renamed if node_rdma_file not in node_held_files else [] }}"
      loop_control:
        label: "{{ item.key }}"
      when: item.value.rdma not in ('', aifactory_rdma_names[item.key])
      changed_when: true

- name: Keep Spectrum-X on a server in service whose own firmware settings would end it
  ansible.builtin.set_fact:
    node_held_files: "{{ node_held_files + [node_spectrum_x_file] }}"
  when: node_holds and node_takes_profile and not node_runs_spectrum_x and node_spectrum_x_file in node_sums.stdout

- name: End Spectrum-X where it is no longer this role's to run
  when: not node_runs_spectrum_x and node_spectrum_x_file in node_sums.stdout and node_spectrum_x_file not in node_held_files
  block:
    - name: Stop the Spectrum-X service
      ansible.builtin.systemd_service:
        name: aifactory-spectrum-x
        state: stopped
        enabled: false

    - name: Remove the Spectrum-X settings
      ansible.builtin.file:
        path: "{{ node_spectrum_x_file }}"
        state: absent
