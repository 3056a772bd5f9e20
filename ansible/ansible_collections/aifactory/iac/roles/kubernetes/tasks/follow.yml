---
- name: Stop if a host that this cluster depends on has failed
  ansible.builtin.fail:
    msg: "{{ kubernetes_needed }} has failed, and this cluster cannot go on without it."
  when: kubernetes_needed not in ansible_play_hosts
