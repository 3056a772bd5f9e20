---
# In place of `run_once`, by which one cluster's answer or failure would count for all of them.
- name: Choose the host that coordinates this cluster
  ansible.builtin.set_fact:
    kubernetes_speaker: "{{ (kubernetes_control_plane | select('in', ansible_play_hosts) or kubernetes_hosts) | first }}"
