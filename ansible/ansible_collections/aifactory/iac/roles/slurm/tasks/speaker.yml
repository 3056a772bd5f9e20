---
# In place of `run_once`, by which one cluster's answer or failure would count for all of them.
- name: Choose the host that queries this cluster
  ansible.builtin.set_fact:
    slurm_speaker: >-
      {{ (slurm_controllers | select('in', ansible_play_hosts) or slurm_workers | intersect(ansible_play_hosts) | sort
          or groups.slurm_logins | intersect(ansible_play_hosts) | sort) | first }}
