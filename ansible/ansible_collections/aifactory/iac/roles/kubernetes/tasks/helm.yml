---
- name: Look for Helm
  ansible.builtin.command: helm version --short
  register: kubernetes_helm
  changed_when: false
  failed_when: false
  check_mode: false

- name: Fetch Helm
  when: kubernetes_helm.rc != 0 and not ansible_check_mode
  block:
    - name: Find the CPU architecture
      ansible.builtin.command: dpkg --print-architecture
      register: kubernetes_processor
      changed_when: false

    - name: Download Helm
      ansible.builtin.get_url:
        url: "{{ kubernetes_url }}"
        checksum: sha256:{{ kubernetes_url }}.sha256sum
        dest: /var/cache/helm.tar.gz
        mode: "0644"
      vars:
        kubernetes_url: "{{ kubernetes_helm_url | replace('ARCH', kubernetes_processor.stdout) }}"

    - name: Unpack Helm
      ansible.builtin.unarchive:
        src: /var/cache/helm.tar.gz
        remote_src: true
        dest: /usr/local/bin
        include: ["linux-{{ kubernetes_processor.stdout }}/helm"]
        extra_opts: [--strip-components=1, --no-same-owner]
