---
- name: Make a folder for downloads
  ansible.builtin.file:
    path: "{{ slurm_download_folder }}"
    state: directory
    mode: "0755"
  when: slurm_downloads | length > 0

- name: Download the packages of enroot and pyxis
  ansible.builtin.get_url:
    url: "{{ item.url }}"
    checksum: sha256:{{ item.sha256 }}
    dest: "{{ slurm_download_folder }}/{{ item.sha256 }}.deb"
    mode: "0644"
  loop: "{{ slurm_downloads }}"
  loop_control:
    label: "{{ item.url | urlsplit('path') | basename }}"
  register: slurm_downloading
  when: not ansible_check_mode

# One by one, in the order given, since pyxis depends on enroot.
- name: Install enroot and pyxis
  ansible.builtin.apt:
    deb: "{{ slurm_download_folder }}/{{ item }}.deb"
    update_cache: "{{ slurm_downloading is changed }}"
  loop: "{{ slurm_downloads | map(attribute='sha256') }}"
  when: not ansible_check_mode

- name: Look for pyxis, and for a line of the site's own that loads it
  ansible.builtin.shell: |
    if grep --dereference-recursive --no-messages --quiet --exclude=aifactory-pyxis.conf \
      '^[^#]*spank_pyxis' /etc/slurm/plugstack.conf /etc/slurm/plugstack.conf.d; then
      echo own
    else
      ls /usr/lib/*/slurm/spank_pyxis.so /usr/local/lib/slurm/spank_pyxis.so 2>/dev/null || true
    fi
  register: slurm_pyxis
  changed_when: false
  check_mode: false

- name: Set up pyxis
  ansible.builtin.include_tasks: pyxis.yml
  when: slurm_loads_pyxis

- name: Choose the host that queries this cluster
  ansible.builtin.import_tasks: speaker.yml

- name: Say why there are no containers
  ansible.builtin.debug:
    msg: Jobs cannot use containers, since pyxis is not installed. Name its package and enroot's in `slurm_downloads`.
  when: slurm_is_speaker and slurm_pyxis.stdout == ''

- name: Read the release of a worker that has pyxis
  ansible.builtin.shell: |
    grep --dereference-recursive --no-messages --quiet '^[^#]*spank_pyxis' /etc/slurm/plugstack.conf* || exit 1
    SLURM_CONF=/dev/null PATH=$PATH:/usr/sbin slurmd -V || exit 2
  delegate_to: "{{ slurm_is_speaker and slurm_sample or inventory_hostname }}"
  register: slurm_sample_pyxis
  changed_when: false
  failed_when: false
  ignore_unreachable: true
  check_mode: false
  when: slurm_is_speaker
