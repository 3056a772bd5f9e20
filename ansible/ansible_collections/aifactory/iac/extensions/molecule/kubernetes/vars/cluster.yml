---
cluster: "{{ molecule_ephemeral_directory }}/cluster"
cache: "{{ lookup('ansible.builtin.env', 'XDG_CACHE_HOME') or '~/.cache' | expanduser }}"
tools:
  PATH: "{{ cache }}/aifactory/kubernetes/bin:{{ lookup('ansible.builtin.env', 'PATH') }}"
  KUBECONFIG: "{{ cluster }}/kubeconfig"
  KUBECACHEDIR: "{{ cluster }}/cache"
