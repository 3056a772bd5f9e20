---
- name: List the installed packages
  ansible.builtin.command:
    argv: [dpkg-query, --show, "--showformat=${db:Status-Status} ${Package}\\n"]
    expand_argument_vars: false
  register: kubernetes_dpkg
  changed_when: false
  check_mode: false

- name: Install what is missing
  vars:
    kubernetes_installed: "{{ kubernetes_dpkg.stdout | regex_findall('(?m)^installed (\\S+)$') }}"
    # DGX OS has Docker's build. apt would remove that, and Docker with it, to install the other.
    kubernetes_provided: "{{ ['containerd'] if 'containerd.io' in kubernetes_installed else [] }}"
    kubernetes_missing: >-
      {{ (kubernetes_packages + (['keepalived', 'curl'] if kubernetes_is_control else []))
         | reject('in', kubernetes_installed + kubernetes_provided) }}
  block:
    - name: Fetch the key of Kubernetes's repository
      ansible.builtin.get_url:
        url: "{{ kubernetes_repository }}/Release.key"
        dest: /usr/share/keyrings/kubernetes.asc
        mode: "0644"
      when: kubernetes_repository | length > 0

    - name: Add the Kubernetes repository to apt
      ansible.builtin.copy:
        content: "deb [signed-by=/usr/share/keyrings/kubernetes.asc] {{ kubernetes_repository }}/ /\n"
        dest: /etc/apt/sources.list.d/kubernetes.list
        mode: "0644"
      when: kubernetes_repository | length > 0

    # A check cannot ask apt: a fresh image has no lists, and the repository is yet to come.
    - name: Name the missing packages
      ansible.builtin.debug:
        msg: "It would install {{ kubernetes_missing | join(', ') }}."
      changed_when: true
      when: ansible_check_mode and kubernetes_missing | length > 0

    - name: Install containerd and Kubernetes
      ansible.builtin.apt:
        name: "{{ kubernetes_missing }}"
        update_cache: true
        fail_on_autoremove: true
        # Unattended upgrades hold the lock after a first boot.
        lock_timeout: "{{ kubernetes_timeout }}"
      when: not ansible_check_mode and kubernetes_missing | length > 0

    - name: Keep unattended upgrades off Kubernetes
      ansible.builtin.dpkg_selections:
        name: "{{ item }}"
        selection: hold
      loop: "{{ kubernetes_packages | select('in', ['kubelet', 'kubeadm', 'kubectl']) }}"
      when: item in kubernetes_installed or not ansible_check_mode
