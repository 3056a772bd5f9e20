---
drain_kubeconfig: "{{ kubernetes_kubeconfig | default('') }}"
drain_schedulers:
  - name: slurm
    nodes: "{{ groups.slurm_workers | default([]) | intersect(drain_nodes) | sort }}"
    host: "{{ groups.slurm_controllers | default([]) | first | default('') }}"
  - name: kubernetes
    nodes: "{{ groups.kubernetes_workers | default([]) | intersect(drain_nodes) | sort }}"
    host: "{{ 'localhost' if drain_kubeconfig else groups.kubernetes_control_plane | default([]) | first | default('') }}"
