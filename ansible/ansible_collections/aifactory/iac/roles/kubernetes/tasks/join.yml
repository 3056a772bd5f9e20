---
- name: Say that the host would join
  ansible.builtin.debug:
    msg: "{{ inventory_hostname }} would join the cluster."
  changed_when: true
  when: ansible_check_mode

- name: Join, with a token that lasts no longer than that
  when: not ansible_check_mode
  vars:
    kubernetes_inviter: "{{ hostvars[kubernetes_speaker].kubernetes_joiners | first }}"
    kubernetes_token: "{{ hostvars[kubernetes_inviter].kubernetes_invitation.stdout | regex_search('--token (\\S+)', '\\1') | first }}"
  block:
    - name: Check that the API answers
      ansible.builtin.command: kubectl --kubeconfig {{ kubernetes_admin_config }} get --raw /readyz
      delegate_to: "{{ kubernetes_leader }}"
      register: kubernetes_ready
      until: kubernetes_ready is success
      changed_when: false
      when: kubernetes_is_inviter

    - name: Make a token
      ansible.builtin.command: kubeadm token create --ttl 2h --print-join-command
      delegate_to: "{{ kubernetes_leader }}"
      register: kubernetes_invitation
      changed_when: true
      no_log: true
      when: kubernetes_is_inviter

    - name: Upload the control plane's certificates for its new members
      ansible.builtin.command:
        cmd: kubeadm init phase upload-certs --upload-certs --config /dev/stdin
        stdin: "{{ lookup('ansible.builtin.file', kubernetes_files ~ '/kubeadm/cluster.yaml') }}"
      delegate_to: "{{ kubernetes_leader }}"
      register: kubernetes_upload
      changed_when: true
      no_log: true
      when:
        - kubernetes_is_inviter
        - kubernetes_control_plane | difference(kubernetes_members + [kubernetes_leader]) | intersect(ansible_play_hosts) | length > 0

    - name: Stop if no join token was made
      ansible.builtin.import_tasks: follow.yml
      vars:
        kubernetes_needed: "{{ kubernetes_inviter }}"

    - name: Write kubeadm's config
      ansible.builtin.template:
        src: join.yaml.j2
        dest: "{{ kubernetes_host_config }}"
        mode: "0600"
      diff: false
      no_log: true

    # etcd takes one new member at a time.
    - name: Run kubeadm join on the control plane
      ansible.builtin.command:
        argv: "{{ ['kubeadm', 'join', '--config', kubernetes_host_config] + kubernetes_kubeadm_options }}"
      throttle: 1
      register: kubernetes_control_join
      changed_when: true
      failed_when: false
      no_log: true
      when: kubernetes_is_control

    - name: Run kubeadm join on the workers
      ansible.builtin.command:
        argv: "{{ ['kubeadm', 'join', '--config', kubernetes_host_config] + kubernetes_kubeadm_options }}"
      register: kubernetes_worker_join
      changed_when: true
      failed_when: false
      no_log: true
      when: not kubernetes_is_control

    - name: Say why a host did not join
      ansible.builtin.fail:
        msg: "kubeadm join failed: {{ kubernetes_join.stderr | regex_replace('\\b[a-z0-9]{6}\\.[a-z0-9]{16}\\b|[0-9a-f]{64}', '***') }}"
      vars:
        kubernetes_join: "{{ kubernetes_control_join if kubernetes_is_control else kubernetes_worker_join }}"
      when: kubernetes_join.rc != 0

  always:
    - name: Remove kubeadm's config
      ansible.builtin.file:
        path: "{{ kubernetes_host_config }}"
        state: absent

    # Its first half is public.
    - name: Withdraw the token
      ansible.builtin.command: kubeadm token delete {{ kubernetes_token | split('.') | first }}
      delegate_to: "{{ kubernetes_leader }}"
      changed_when: true
      when: kubernetes_is_inviter and kubernetes_invitation.rc | default(1) == 0
