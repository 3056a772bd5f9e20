---
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_EPHEMERAL_DIRECTORY}/lab/inventory
  playbooks:
    create: ../lab-up.yml
    destroy: ../lab-down.yml
scenario:
  test_sequence: [destroy, create, converge, idempotence, verify, destroy]
