"""A throwaway host for a role to change, reached through a real sshd."""

import json
import subprocess

from tests.support.labs import ENVIRONMENT, tool
from tests.support.sites import COLLECTION

SCRIPT = COLLECTION / "extensions/molecule/throwaway-host"


class Host:
    def __init__(self, folder, name, playbook, variables):
        """`folder` holds the site's `generated`."""
        self.folder, self.name, self.playbook, self.variables = folder, name, playbook, variables
        self.host = folder / "host"

    def __enter__(self):
        self._manage("up")
        return self

    def __exit__(self, *_):
        self._manage("down")

    def run(self, *command, **keys):
        return self._manage("exec", *command, **keys)

    def on_leaf(self, *command, **keys):
        """In the namespace at the other end of its cables."""
        return self.run("ip", "netns", "exec", "leaf", *command, **keys)

    def play(self, *arguments, **variables):
        settings = {"ansible_become": False} | self.variables | variables
        (self.folder / "variables.json").write_text(json.dumps(settings))
        return tool(
            *("ansible-playbook", self.playbook, "--limit", self.name, *arguments),
            *("-i", "generated/ansible/inventory"),
            *("-e", "@host/variables.yml", "-e", "@variables.json"),
            cwd=self.folder,
        )

    def _manage(self, action, *command, text="", check=True):
        result = subprocess.run(
            [SCRIPT, action, self.host, *command],
            input=text,
            capture_output=True,
            text=True,
            env=ENVIRONMENT,
        )
        assert not (check and result.returncode), result.stdout + result.stderr
        return result
