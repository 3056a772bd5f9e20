---
- name: Look up this server, the controller and a worker  # noqa: risky-shell-pipe
  ansible.builtin.shell: |
    grep --quiet '^# BEGIN aifactory.iac.slurm' /etc/hosts && exit 1
    {% for name in [inventory_hostname, slurm_cluster.primary, slurm_sample] | select | unique %}
    {% set address = slurm_hosts | regex_search('(?m)^[0-9.]+(?=.* ' ~ name | regex_escape ~ '$)') %}
    [ "$(getent ahostsv4 {{ name | quote }} | cut -d ' ' -f 1 | sort -u)" = {{ address | quote }} ] || exit 1
    {% endfor %}
  register: slurm_lookup
  changed_when: false
  failed_when: false
  check_mode: false

- name: List the cluster's servers where DNS does not
  when: slurm_lookup.rc != 0
  block:
    - name: Remove the server's name from 127.0.1.1 in /etc/hosts
      ansible.builtin.replace:
        path: /etc/hosts
        regexp: (?m)^127\.0\.1\.1\s.*\n
        replace: ""

    - name: Write the in-band addresses
      ansible.builtin.blockinfile:
        path: /etc/hosts
        marker: "# {mark} aifactory.iac.slurm"
        block: "{{ slurm_hosts }}"
