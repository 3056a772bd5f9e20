---
# It fails if an aggregated API is down, and still lists the rest.
- name: Ask for the API of admission policies
  ansible.builtin.command: kubectl api-resources --api-group=admissionregistration.k8s.io --no-headers
  register: kubernetes_served
  changed_when: false
  failed_when: kubernetes_served.stdout == ''
  check_mode: false

- name: Give pods their defaults
  vars:
    kubernetes_api: "{{ kubernetes_served.stdout | regex_findall('(?m)^mutatingadmissionpolicies +(\\S+/v1(?:beta1)?) ') }}"
    kubernetes_all: "{{ query('ansible.builtin.fileglob', kubernetes_files ~ '/' ~ kubernetes_folder ~ '/*.yaml') | sort }}"
    kubernetes_has_dra: "{{ kubernetes_own_charts['nvidia-dra-driver-gpu'].enabled | default(true) }}"
    kubernetes_chosen: "{{ kubernetes_all if kubernetes_has_dra else kubernetes_all | reject('search', '/imex[^/]*.yaml$') }}"
    kubernetes_texts: "{{ query('ansible.builtin.file', *kubernetes_chosen) }}"
  block:
    - name: Apply what each namespace of jobs needs
      ansible.builtin.include_tasks: apply.yml
      loop: "{{ kubernetes_namespaces }}"
      loop_control:
        loop_var: kubernetes_namespace
      vars:
        kubernetes_what: the namespace {{ kubernetes_namespace }}
        kubernetes_folder: namespaced
        kubernetes_place: "{{ {'metadata': {'namespace': kubernetes_namespace}} }}"
        kubernetes_manifests: "{{ kubernetes_texts | map('from_yaml') | map('combine', kubernetes_place, recursive=true) | map('to_json') | join }}"

    - name: Apply the admission policies
      ansible.builtin.import_tasks: apply.yml
      vars:
        kubernetes_what: the admission policies
        kubernetes_folder: admission
        kubernetes_manifests: "{{ kubernetes_texts | join(kubernetes_separator) | replace('admissionregistration.k8s.io/v1beta1', kubernetes_api | first) }}"
      when: kubernetes_api | length > 0

    # Those of a retired group would give its settings, or its nodes, to the pods of another.
    - name: Remove the admission policies that are no longer planned
      ansible.builtin.import_tasks: prune.yml
      vars:
        kubernetes_what: admission policies
        kubernetes_folder: admission
        kubernetes_kinds: mutatingadmissionpolicybindings,mutatingadmissionpolicies
        kubernetes_ours: aifactory-(group|nccl|rails|imex)(-.+)?
        kubernetes_kept: "{{ kubernetes_all | map('basename') | map('regex_replace', '(.+)[.]yaml', 'aifactory-\\1') }}"
      when: kubernetes_api | length > 0

    - name: Require MutatingAdmissionPolicy on an existing cluster
      ansible.builtin.fail:
        msg: >-
          All else is applied, but the cluster has no MutatingAdmissionPolicy, so pods get no NCCL settings.
          Give API servers of 1.34 or 1.35 the flags in kubernetes/kubeadm/cluster.yaml, or set kubernetes_pod_defaults to false.
      when: kubernetes_api | length == 0 and kubernetes_is_existing
