---
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_EPHEMERAL_DIRECTORY}/generated/ansible/inventory
scenario:
  test_sequence: [destroy, create, converge, idempotence, verify, destroy]
