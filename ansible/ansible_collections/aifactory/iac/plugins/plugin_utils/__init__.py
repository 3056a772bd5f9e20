"""Code that the plugins share. Importing any of it checks for the package that does the work."""

from importlib.util import find_spec

from ansible.errors import AnsibleError

if not find_spec("aifactory_iac"):
    raise AnsibleError(
        "The collection aifactory.iac needs the Python package aifactory-iac."
        " Install it where Ansible is installed."
    )
