---
- name: Renew the certificates before they end
  ansible.builtin.import_tasks: timer.yml
  vars:
    kubernetes_timer:
      name: aifactory-control-plane
      description: Renew kubeadm's certificates before they end
      program: control_plane.py
      options: []
      schedule: [OnCalendar=daily, RandomizedDelaySec=6h, Persistent=true]
      limit: 55min
      enabled: "{{ kubernetes_renew_certificates | bool }}"

- name: Give a running cluster the flags that came after its init
  when: kubernetes_joined.stat.exists or (kubernetes_members | length > 0 and not ansible_check_mode)
  vars:
    kubernetes_stored: "{{ kubernetes_stored_text.stdout | from_yaml }}"
    kubernetes_arguments: "{{ kubernetes_cluster.apiServer.extraArgs if kubernetes_stored.kubernetesVersion is version(kubernetes_flags_since, '>=') else [] }}"
    kubernetes_flags: >-
      {{ kubernetes_arguments | map(attribute='name') | zip(kubernetes_arguments | map(attribute='value')) | map('join', '=')
         | map('regex_replace', '^', '--') | reject('in', kubernetes_manifest.content | b64decode) }}
  block:
    - name: Read the config that kubeadm has stored
      ansible.builtin.command:
        argv: "{{ kubernetes_kubectl + ['get', 'configmap', 'kubeadm-config', '--output=jsonpath={.data.ClusterConfiguration}'] }}"
      register: kubernetes_stored_text
      changed_when: false
      check_mode: false

    - name: Read the API server's flags
      ansible.builtin.slurp:
        src: /etc/kubernetes/manifests/kube-apiserver.yaml
      register: kubernetes_manifest

    - name: Name the flags that wait
      ansible.builtin.debug:
        msg: >-
          Pending: the API server lacks {{ kubernetes_flags | join(' ') }}, so pods get no NCCL settings.
          Set kubernetes_restart_api to restart the API servers with them, one at a time.
      changed_when: ansible_check_mode and kubernetes_restart_api | bool
      when: kubernetes_flags | length > 0 and (ansible_check_mode or not kubernetes_restart_api | bool)

    - name: Restart the API server with its new flags
      ansible.builtin.command:
        argv: >-
          {{ ['/usr/local/sbin/aifactory-control-plane', '--node=' ~ kubernetes_registration.name, '--timeout=' ~ kubernetes_timeout]
             + kubernetes_flags | map('regex_replace', '^', '--add-flag=') }}
      throttle: 1
      changed_when: true
      when: kubernetes_flags | length > 0 and kubernetes_restart_api | bool and not ansible_check_mode

    - name: Store the flags for kubeadm's joins and upgrades
      ansible.builtin.command:
        argv: "{{ kubernetes_kubectl + ['patch', 'configmap', 'kubeadm-config', '--patch=' ~ kubernetes_patch | to_json] }}"
      vars:
        kubernetes_own: "{{ kubernetes_stored.apiServer.extraArgs | default([]) }}"
        kubernetes_new: "{{ kubernetes_arguments | reject('in', kubernetes_own) }}"
        kubernetes_patch:
          data:
            ClusterConfiguration: >-
              {{ kubernetes_stored | combine({'apiServer': {'extraArgs': kubernetes_own + kubernetes_new}}, recursive=true) | to_nice_yaml }}
      changed_when: true
      when: kubernetes_new | length > 0 and kubernetes_restart_api | bool and not ansible_check_mode
