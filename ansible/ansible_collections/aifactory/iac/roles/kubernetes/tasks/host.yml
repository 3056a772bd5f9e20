---
- name: Find the host's service manager
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", service_mgr]

- name: Make the folders
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: [/etc/containerd, /etc/kubernetes, /etc/systemd/system/containerd.service.d]

- name: Turn on IP forwarding
  ansible.builtin.copy:
    content: "net.ipv4.ip_forward = 1\n"
    dest: /etc/sysctl.d/80-kubernetes.conf
    mode: "0644"
  notify: Load the sysctls of Kubernetes

- name: Let containers pin memory for RDMA
  ansible.builtin.copy:
    content: "[Service]\nLimitMEMLOCK=infinity\n"
    dest: /etc/systemd/system/containerd.service.d/memlock.conf
    mode: "0644"
  notify: [Reload systemd for Kubernetes, Restart containerd]

- name: Read containerd's settings
  ansible.builtin.command: containerd config dump
  register: kubernetes_containerd
  changed_when: false
  check_mode: false
  failed_when: kubernetes_containerd.rc != 0 and not ansible_check_mode

# The GPU Operator rewrites this file, so one that serves is left alone. Docker's turns the CRI off.
- name: Configure containerd
  ansible.builtin.copy:
    src: containerd.toml
    dest: /etc/containerd/config.toml
    mode: "0644"
    backup: true
    validate: containerd --config %s config dump
  when: >-
    'SystemdCgroup = true' not in kubernetes_containerd.stdout or '/opt/cni/bin' not in kubernetes_containerd.stdout
    or kubernetes_containerd.stdout is search('(?m)^disabled_plugins = .*cri')
  notify: Restart containerd

- name: Look for a restart of containerd that an earlier run did not get to
  aifactory.iac.stale_programs:
    programs:
      containerd: [/etc/containerd/config.toml, /etc/systemd/system/containerd.service.d/memlock.conf]
  register: kubernetes_running
  changed_when: kubernetes_running.stale is truthy
  notify: [Reload systemd for Kubernetes, Restart containerd]

- name: Run containerd and the kubelet
  ansible.builtin.service:
    name: "{{ item }}"
    state: started
    enabled: true
  loop: [containerd, kubelet]
  ignore_errors: "{{ ansible_check_mode }}"
