---
- name: Ask kubeadm for its version
  ansible.builtin.command: kubeadm version --output=short
  register: kubernetes_version
  changed_when: false

- name: Write kubeadm's config
  ansible.builtin.copy:
    content: "{{ kubernetes_documents | map('to_nice_yaml') | join('---\n') }}"
    dest: "{{ kubernetes_host_config }}"
    mode: "0600"
    validate: kubeadm config validate --config %s
  vars:
    kubernetes_planned: "{{ lookup('ansible.builtin.file', kubernetes_files ~ '/kubeadm/cluster.yaml') | from_yaml_all }}"
    kubernetes_documents:
      - apiVersion: kubeadm.k8s.io/v1beta4
        kind: InitConfiguration
        bootstrapTokens:
          - ttl: 10m
        localAPIEndpoint:
          advertiseAddress: "{{ kubernetes_address }}"
        nodeRegistration: "{{ kubernetes_registration }}"
      - "{{ kubernetes_planned[0] | combine({'kubernetesVersion': kubernetes_version.stdout} if kubernetes_version.stdout else {}) }}"
      - "{{ kubernetes_planned[1] }}"

- name: Run kubeadm init
  ansible.builtin.command:
    argv: "{{ ['kubeadm', 'init', '--config', kubernetes_host_config, '--skip-token-print'] + kubernetes_kubeadm_options }}"
    creates: "{{ kubernetes_admin_config }}"
  any_errors_fatal: true
