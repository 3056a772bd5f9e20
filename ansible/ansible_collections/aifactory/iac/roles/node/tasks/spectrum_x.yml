---
- name: Install what it needs
  ansible.builtin.import_tasks: doca.yml

- name: See whether Spectrum-X runs with today's settings
  ansible.builtin.command:
    argv: [cmp, --quiet, "{{ node_spectrum_x_file }}", /run/aifactory-spectrum-x/applied.json]
  register: node_applied
  changed_when: false
  failed_when: false

- name: Start it, or say why it does not start
  block:
    - name: Run it now and at each boot
      ansible.builtin.systemd_service:
        name: aifactory-spectrum-x
        state: "{{ 'restarted' if node_applied.rc else 'started' }}"
        enabled: true
        daemon_reload: "{{ node_applied.rc != 0 }}"
  rescue:
    - name: Read its last words
      ansible.builtin.command: journalctl --unit aifactory-spectrum-x --identifier aifactory-spectrum-x --lines 1 --output cat
      register: node_journal
      changed_when: false
      failed_when: false

    - name: Report them
      ansible.builtin.fail:
        msg: >-
          Spectrum-X did not start on {{ inventory_hostname }}: {{ node_journal.stdout | default(ansible_failed_result.msg, true) }}
          See `journalctl -u aifactory-spectrum-x` there.
