---
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_EPHEMERAL_DIRECTORY}/lab/inventory
scenario:
  test_sequence: [destroy, create, prepare, converge, idempotence, verify, destroy]
