"""Who goes when, for Ansible and Pulumi alike."""
