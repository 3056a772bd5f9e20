---
- name: Install the DOCA packages for Spectrum-X
  ansible.builtin.import_tasks: doca.yml

- name: See whether Spectrum-X runs with today's settings
  ansible.builtin.command:
    argv: [cmp, --quiet, "{{ node_spectrum_x_file }}", /run/aifactory-spectrum-x/applied.json]
  register: node_applied
  changed_when: false
  failed_when: false

- name: Start the Spectrum-X service, or report why it fails
  block:
    - name: Start and enable the Spectrum-X service
      ansible.builtin.systemd_service:
        name: aifactory-spectrum-x
        state: "{{ 'restarted' if node_applied.rc else 'started' }}"
        enabled: true
        daemon_reload: "{{ node_applied.rc != 0 }}"
  rescue:
    - name: Read the Spectrum-X service's log
      ansible.builtin.command: journalctl --unit aifactory-spectrum-x --identifier aifactory-spectrum-x --lines 1 --output cat
      register: node_journal
      changed_when: false
      failed_when: false

    - name: Report why the Spectrum-X service failed
      ansible.builtin.fail:
        msg: >-
          Spectrum-X did not start on {{ inventory_hostname }}: {{ node_journal.stdout | default(ansible_failed_result.msg, true) }}
          See `journalctl -u aifactory-spectrum-x` there.
