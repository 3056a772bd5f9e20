---
- name: Install or change a release
  vars:
    kubernetes_current: >-
      {{ kubernetes_deployed.stdout | from_json | selectattr('name', '==', kubernetes_release.name)
         | selectattr('namespace', '==', kubernetes_release.namespace) }}
    kubernetes_spectrum_x_values: >-
      {{ lookup('ansible.builtin.file', kubernetes_files ~ '/helm/network-operator-spectrum-x.yaml') | from_yaml
         if kubernetes_release.name == 'network-operator' and kubernetes_has_nic_operator else {} }}
    kubernetes_values: >-
      {{ lookup('ansible.builtin.file', kubernetes_files ~ '/helm/' ~ kubernetes_release.name ~ '.yaml') | from_yaml
         | combine(kubernetes_spectrum_x_values, kubernetes_release.get('values', {}), recursive=true) }}
    kubernetes_is_due: >-
      {{ kubernetes_current | length == 0
         or kubernetes_current[0].chart is not search('-v?' ~ kubernetes_release.version | string | trim('v') | regex_escape ~ '$')
         or kubernetes_current_values.stdout | from_json != kubernetes_values }}
    kubernetes_chart: >-
      {{ [kubernetes_release.chart] if 'chart' in kubernetes_release
         else [kubernetes_release.name, '--repo', kubernetes_release.repository] }}
    kubernetes_options:
      - --version={{ kubernetes_release.version }}
      - --namespace={{ kubernetes_release.namespace }}
      - --create-namespace
      - --values=-
      - --reset-values
      - --timeout={{ kubernetes_timeout }}s
  block:
    # Values are never logged: a user's own may hold passwords.
    - name: Read the values of {{ kubernetes_release.name }}
      ansible.builtin.command:
        argv: [helm, get, values, "{{ kubernetes_release.name }}", "--namespace={{ kubernetes_release.namespace }}", --output=json]
      register: kubernetes_current_values
      changed_when: false
      check_mode: false
      no_log: true
      when: kubernetes_current | length > 0

    - name: Run helm for {{ kubernetes_release.name }}
      ansible.builtin.command:
        argv: "{{ ['helm', 'upgrade', '--install', kubernetes_release.name] + kubernetes_chart + kubernetes_options }}"
        stdin: "{{ kubernetes_values | to_json }}"
      register: kubernetes_upgrade
      changed_when: true
      failed_when: false
      no_log: true
      when: kubernetes_is_due and not ansible_check_mode

    - name: Report on {{ kubernetes_release.name }}
      ansible.builtin.debug:
        msg: "{{ kubernetes_upgrade.stderr | default('It would be installed or changed.') }}"
      changed_when: ansible_check_mode
      failed_when: kubernetes_upgrade.rc | default(0) != 0
      when: kubernetes_is_due and (ansible_check_mode or kubernetes_upgrade.rc != 0)
