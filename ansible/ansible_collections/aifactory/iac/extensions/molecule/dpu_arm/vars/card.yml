---
dpu_arm_password: Twelve or more, 4 kinds
dpu_arm_trust_new_keys: true
ansible_ssh_common_args: -o PubkeyAuthentication=no
