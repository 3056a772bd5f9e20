---
kubernetes_files: "{{ aifactory_generated }}/kubernetes"
kubernetes_is_existing: "{{ kubernetes_kubeconfig | length > 0 }}"
kubernetes_is_control: "{{ 'kubernetes_control_plane' in group_names }}"
kubernetes_address: "{{ aifactory_interfaces.bond0.address | split('/') | first }}"
kubernetes_admin_config: /etc/kubernetes/admin.conf
kubernetes_host_config: /etc/kubernetes/aifactory-kubeadm.yaml
kubernetes_registration:
  name: "{{ inventory_hostname | lower }}"
  criSocket: unix:///run/containerd/containerd.sock
  kubeletExtraArgs:
    - name: node-ip
      value: "{{ kubernetes_address }}"
kubernetes_kubectl: [kubectl, "--kubeconfig={{ kubernetes_admin_config }}", --namespace=kube-system]
kubernetes_kubeadm_documents: "{{ lookup('ansible.builtin.file', kubernetes_files ~ '/kubeadm/cluster.yaml') | from_yaml_all }}"
kubernetes_cluster: "{{ kubernetes_kubeadm_documents[0] }}"
# An older API server does not start with the planned flags.
kubernetes_flags_since: v1.34

kubernetes_members: >-
  {{ kubernetes_members_found.results | selectattr('stat', 'defined') | selectattr('stat.exists') | map(attribute='item') }}
# The host that runs kubeadm's own commands, kubectl and helm.
kubernetes_leader: >-
  {{ 'localhost' if kubernetes_is_existing else (kubernetes_members + groups.kubernetes_control_plane) | first }}
kubernetes_environment:
  KUBECONFIG: "{{ kubernetes_kubeconfig | expanduser if kubernetes_is_existing else kubernetes_admin_config }}"

kubernetes_planned_releases: "{{ lookup('ansible.builtin.file', kubernetes_files ~ '/helm/releases.yaml') | from_yaml }}"
kubernetes_server_side: [--server-side, --force-conflicts, --field-manager=aifactory, --filename=-]
kubernetes_separator: "\n---\n"

# `-e name=a,b` gives text, which an argument spec accepts as a list and passes on as it is.
kubernetes_namespaces: "{{ [kubernetes_job_namespaces] | flatten | join(',') | split(',') | select }}"
kubernetes_named: "{{ [kubernetes_spectrum_x_nodes] | flatten | join(',') | split(',') | select }}"

kubernetes_templates: "{{ query('ansible.builtin.fileglob', kubernetes_files ~ '/spectrum-x/template*.yaml') | sort }}"
kubernetes_is_spectrum_x: "{{ kubernetes_templates | length > 0 }}"
kubernetes_has_nic_operator: "{{ kubernetes_is_spectrum_x and kubernetes_rollout.profiles | length > 0 }}"
# The first port of each rail's adapter, on this worker.
kubernetes_rails: "{{ aifactory_rdma_names | default({}) | select('match', 'ew[0-9]+p1$') | sort }}"
kubernetes_maintenance: "{{ lookup('ansible.builtin.file', kubernetes_files ~ '/spectrum-x/maintenance.yaml') | from_yaml }}"
kubernetes_at_once: "{{ kubernetes_reboots_at_once or kubernetes_rollout.at_once }}"
kubernetes_limit: >-
  {{ kubernetes_maintenance
     | combine({'spec': {'maxParallelOperations': kubernetes_at_once if '%' in kubernetes_at_once | string else kubernetes_at_once | int}}) }}
