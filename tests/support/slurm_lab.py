"""Servers of a site as throwaway hosts with the real Slurm, which `.ci/slurm` fetches."""

import json
import os
import re
from contextlib import contextmanager

import yaml

from tests.support.labs import built, require_root, tool
from tests.support.sites import COLLECTION

MOLECULE = COLLECTION / "extensions/molecule"
MUNGE_KEY = "munge-s3cret {{ 1 + 1 }} 'of\" the lab, long enough"
DATABASE_PASSWORD = "db-s3cret;$(x)%{{1}}=`"


# Folders to copy over a server's root, for software that Debian lacks. See docs/slurm.md.
OTHER_SLURMS = [folder for folder in os.environ.get("TEST_SLURM_ROOTS", "").split(":") if folder]
CONTAINER_PACKAGES = os.environ.get("TEST_PYXIS_PACKAGES", "").split()


class Servers:
    def __init__(self, folder, keys):
        self.folder, self.names = folder, []
        self.plan = built(folder, keys)

    def start(self, name):
        self.names.append(name)
        started = tool(MOLECULE / "slurm/server", self.folder, name, self.names[0])
        assert started.code == 0, started.text
        variables = self.folder / "lab/host_vars" / f"{name}.yml"
        variables.parent.mkdir(parents=True, exist_ok=True)
        variables.write_text((self.folder / name / "variables.yml").read_text())
        (self.folder / "lab/hosts").write_text("")

    def overlay(self, name, folder):
        self.run(name, f"cp -a --remove-destination {folder}/. /")

    def attempt(self, name, script):
        host = (MOLECULE / "throwaway-host", "exec", self.folder / name)
        return tool(*host, "timeout", "100", "sh", "-ec", script)

    def run(self, name, script):
        result = self.attempt(name, script)
        assert result.code == 0, result.text
        return result.text

    def play(self, *arguments, hosts=(), playbook="slurm", **variables):
        secrets = {"slurm_munge_key": MUNGE_KEY, "slurm_database_password": DATABASE_PASSWORD}
        defaults = yaml.safe_load((MOLECULE / "slurm/vars/lab.yml").read_text())
        variables = {"ansible_become": False} | defaults | secrets | variables
        lines = (f"{name}: !unsafe {json.dumps(value)}\n" for name, value in variables.items())
        (self.folder / "variables.yml").write_text("".join(lines))
        return tool(
            *("ansible-playbook", f"aifactory.iac.{playbook}"),
            *("--limit", ",".join(hosts or self.names)),
            *("-i", "generated/ansible/inventory", "-i", "lab", "-e", "@variables.yml", *arguments),
            cwd=self.folder,
        )


@contextmanager
def servers(folder, keys, *names):
    require_root("debootstrap")
    lab = Servers(folder, keys)
    try:
        for name in names:
            lab.start(name)
        yield lab
    finally:
        for name in reversed(lab.names):
            tool(MOLECULE / "throwaway-host", "down", folder / name)


def expand(hostlist):
    """The names in what `scontrol` prints, which may have several ranges in one name."""
    for entry in re.findall(r"(?:[^,\[]|\[.*?\])+", hostlist):
        if not (match := re.fullmatch(r"(.*?)\[(.*?)\](.*)", entry)):
            yield entry
            continue
        for first, last in re.findall(r"(\d+)-?(\d*)", match[2]):
            for number in range(int(first), int(last or first) + 1):
                yield from expand(f"{match[1]}{number:0{len(first)}}{match[3]}")


def records(text):
    """The lines of `Key=value` words."""
    lines = (line for line in text.splitlines() if "=" in line and not line.startswith("#"))
    return [dict(re.findall(r"(\w+)=(\S*)", line)) for line in lines]
