---
- name: Set the host name
  ansible.builtin.command: hostname --file /etc/hostname
  changed_when: true

- name: Load the ARP settings
  ansible.builtin.command: sysctl --ignore --load /etc/sysctl.d/70-aifactory.conf
  changed_when: true

- name: Restart systemd-resolved if it runs  # noqa: command-instead-of-module
  ansible.builtin.command:
    cmd: systemctl try-restart systemd-resolved
    removes: /run/systemd/resolve/stub-resolv.conf
