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
    kubernetes_left_out: "{{ [] if kubernetes_charts['nvidia-dra-driver-gpu'].enabled | default(true) else ['imex.yaml'] }}"
  block:
    - name: Apply what each namespace of jobs needs
      ansible.builtin.include_tasks: apply.yml
      loop: "{{ kubernetes_job_namespaces }}"
      loop_control:
        loop_var: kubernetes_namespace
      vars:
        kubernetes_what: the namespace {{ kubernetes_namespace }}
        kubernetes_paths: "{{ query('ansible.builtin.fileglob', kubernetes_files ~ '/namespaced/*.yaml') | map('basename') | reject('in', kubernetes_left_out) | sort }}"
        kubernetes_objects: "{{ query('ansible.builtin.file', *[kubernetes_files ~ '/namespaced/'] | product(kubernetes_paths) | map('join')) | map('from_yaml') }}"
        kubernetes_manifests: "{{ kubernetes_objects | map('combine', {'metadata': {'namespace': kubernetes_namespace}}, recursive=true) | map('to_json') | join }}"

    - name: Apply the admission policies
      ansible.builtin.import_tasks: apply.yml
      vars:
        kubernetes_what: the admission policies
        kubernetes_paths: "{{ query('ansible.builtin.fileglob', kubernetes_files ~ '/admission/*.yaml') | map('basename') | reject('in', kubernetes_left_out) | sort }}"
        kubernetes_manifests: >-
          {{ query('ansible.builtin.file', *[kubernetes_files ~ '/admission/'] | product(kubernetes_paths) | map('join'))
             | join(kubernetes_separator) | replace('admissionregistration.k8s.io/v1beta1', kubernetes_api | first) }}
      when: kubernetes_api | length > 0

    - name: Refuse to leave pods in the lossy class unnoticed
      ansible.builtin.fail:
        msg: >-
          All else is applied, but the cluster has no MutatingAdmissionPolicy, so pods get no NCCL settings.
          Give API servers of 1.34 or 1.35 the flags in kubernetes/kubeadm/cluster.yaml, or set kubernetes_pod_defaults to false.
      when: kubernetes_api | length == 0 and kubernetes_is_existing
