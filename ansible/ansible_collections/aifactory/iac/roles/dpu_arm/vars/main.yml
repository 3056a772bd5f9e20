---
dpu_arm_program: "{{ lookup('ansible.builtin.file', aifactory_generated ~ '/dpus/aifactory-arm', rstrip=false) }}"
dpu_arm_folder: "{{ aifactory_generated }}/{{ aifactory_dpu_folder | default('dpus') }}"
dpu_arm_settings: >-
  {{ lookup('ansible.builtin.file', dpu_arm_folder ~ '/' ~ inventory_hostname[aifactory_device | length + 1:] ~ '.json')
     | from_json | combine({'node': aifactory_device}) }}

# The forms with `ssh_` and `sudo_` win over what a run says of the servers' account.
ansible_ssh_user: "{{ dpu_arm_username }}"  # noqa: var-naming[no-role-prefix]
ansible_ssh_password: "{{ dpu_arm_password }}"  # noqa: var-naming[no-role-prefix]
ansible_sudo_pass: "{{ dpu_arm_password }}"  # noqa: var-naming[no-role-prefix]
# scp and sftp would not get these arguments.
ansible_ssh_transfer_method: piped  # noqa: var-naming[no-role-prefix]
ansible_ssh_extra_args: >-  # noqa: var-naming[no-role-prefix]
  -o StrictHostKeyChecking=yes -o {{ ('UserKnownHostsFile="' ~ dpu_arm_login.known_hosts | default('') ~ '"') | quote }}
