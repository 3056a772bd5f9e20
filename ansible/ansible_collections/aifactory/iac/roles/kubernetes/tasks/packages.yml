---
- name: Add the repository of Kubernetes
  when: kubernetes_repository | length > 0
  block:
    - name: Fetch its key
      ansible.builtin.get_url:
        url: "{{ kubernetes_repository }}/Release.key"
        dest: /usr/share/keyrings/kubernetes.asc
        mode: "0644"

    - name: List it
      ansible.builtin.copy:
        content: "deb [signed-by=/usr/share/keyrings/kubernetes.asc] {{ kubernetes_repository }}/ /\n"
        dest: /etc/apt/sources.list.d/kubernetes.list
        mode: "0644"

- name: Install containerd and Kubernetes
  ansible.builtin.apt:
    name: "{{ kubernetes_packages + (['keepalived', 'curl'] if kubernetes_is_control else []) }}"
    update_cache: "{{ not kubernetes_joined.stat.exists and not ansible_check_mode }}"
  # A check cannot find packages in a repository that it did not add.
  ignore_errors: "{{ ansible_check_mode }}"

- name: Keep unattended upgrades off Kubernetes
  ansible.builtin.dpkg_selections:
    name: "{{ item }}"
    selection: hold
  loop: "{{ kubernetes_packages | select('in', ['kubelet', 'kubeadm', 'kubectl']) }}"
  ignore_errors: "{{ ansible_check_mode }}"
