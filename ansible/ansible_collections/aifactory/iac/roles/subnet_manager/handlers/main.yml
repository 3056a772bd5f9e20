---
- name: Ask for a restart of UFM
  ansible.builtin.debug:
    msg: UFM reads the new files when you restart it. Traffic stalls during its first sweep.
