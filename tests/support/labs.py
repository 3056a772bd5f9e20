"""A lab inside the test's own process, and `ansible-playbook` against it."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import yaml

from aifactory_iac import build, check_plan, load_site, plan_site, switch_config
from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.passwords import own_password
from aifactory_iac.common.snippets import Identity
from aifactory_iac.common.trees import at
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvue import Options, converge
from aifactory_iac.drivers.tls import Mode, Trust
from aifactory_iac.lab.devices import Lab
from aifactory_iac.lab.folder import write_inventory
from tests.support.outside import require

BIN = Path(sys.executable).parent
PASSWORD = "s3cret {{ 1 + 1 }} 'of\" the lab"
ENVIRONMENT = os.environ | {
    "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}:/usr/sbin:/sbin",
    "ANSIBLE_NOCOLOR": "1",
    # `Play` reads Ansible's own output, which has a line for each host and task.
    "ANSIBLE_STDOUT_CALLBACK": "default",
    "ANSIBLE_INJECT_FACT_VARS": "false",
    "ANSIBLE_FORKS": "20",
    "PYTHONWARNINGS": "ignore",
}
if os.geteuid():
    # Ansible looks up the account's home folder, which may not exist.
    os.environ["ANSIBLE_REMOTE_TMP"] = f"{tempfile.gettempdir()}/ansible-{os.geteuid()}"
    ENVIRONMENT["ANSIBLE_REMOTE_TMP"] = os.environ["ANSIBLE_REMOTE_TMP"]


class Play(NamedTuple):
    code: int
    text: str

    def hosts(self, counter):
        """The hosts whose line of the recap has this counter above zero."""
        return set(re.findall(rf"(?m)^(\S+) +: ok=.*\b{counter}=[1-9]", self.text))

    def error(self, host):
        pattern = rf'(?m)^fatal: \[{host}\]: FAILED! => .*"msg": (".*?[^\\]")'
        messages = re.findall(pattern, self.text)
        assert len(messages) == 1, self.text[-3000:]
        return json.loads(messages[0])

    @property
    def batches(self):
        """The hosts that each batch changed."""
        tasks = re.findall(r"(?s)(?:confirm|undrain) batch \d+\](.*?)(?=\nTASK|\nPLAY)", self.text)
        return [set(re.findall(r"changed: \[(\S+)\]", task)) for task in tasks]


def tool(*command, cwd=None, **environment):
    result = subprocess.run(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        cwd=cwd,
        env={k: v for k, v in (ENVIRONMENT | environment).items() if v is not None},
    )
    return Play(result.returncode, result.stdout)


def require_root(*programs):
    require(os.geteuid() == 0, "network namespaces need root")
    for program in programs:
        require(shutil.which(program, path=ENVIRONMENT["PATH"]), f"{program} is not installed")


def eventually(is_so, seconds=120):
    """The last value of `is_so()`, once it is true or the time is up."""
    deadline = time.monotonic() + seconds
    while not (value := is_so()) and time.monotonic() < deadline:
        time.sleep(0.2)
    return value


class Bench:
    def __init__(self, folder, keys, lab):
        self.folder, self.keys, self.lab = folder, keys, lab
        self.switches = lab.switches

    @property
    def plan(self):
        return self.lab.plan

    def edit(self, **keys):
        """Change the site file, and build it."""
        self.keys = self.keys | {"accept": {}} | keys
        self.lab.follow(built(self.folder, self.keys))
        write_inventory(self.lab, self.folder / "lab")

    def drill(self, **keys):
        """The same for a fault that is planted, and so has to be accepted."""
        accept = {}
        while findings := check_plan(written(self.folder, self.keys | keys | {"accept": accept})):
            accept |= {own.message.rpartition("[")[2][:-1]: "A drill." for own in findings}
        self.edit(**keys, accept=accept)

    def command(self, *arguments, playbook="aifactory.iac.switches", **variables):
        inventory = self.folder / "lab/inventory"
        return [
            "ansible-playbook",
            "-i",
            inventory,
            playbook,
            "-e",
            json.dumps(variables),
            *arguments,
        ]

    def play(self, *arguments, **variables):
        return tool(*self.command(*arguments, **variables), cwd=self.folder)

    def converge(self, *arguments, **variables):
        play = self.play(*arguments, **variables)
        assert play.code == 0, play.text
        return play

    def commission(self):
        """Put the site in service without the wait for Ansible."""
        for name in self.switches:
            converge(self.endpoint(name), switch_config(self.plan, name)[1]["set"], Options())

    @contextmanager
    def without(self, *things):
        """Fail these devices or `switch:port` cables, and mend them for the next test."""
        for thing in things:
            self.lab.set_failed(thing, True)
        try:
            yield
        finally:
            for thing in things:
                self.lab.set_failed(thing, False)

    def endpoint(self, name):
        trust = Trust(Mode.PINNED, pins=self.folder / "lab/pins")
        port, password = self.lab.listeners[name].port, self.lab.password
        return Endpoint(name, "127.0.0.1", port, "cumulus", password, trust, reattempt_seconds=0)

    def own_password(self, name):
        identity = Identity(self.plan.slug, self.plan.device[name].id)
        return own_password(self.lab.password, identity.label)

    def forget_logins(self):
        """As in a new checkout, or after a switch was reset by hand."""
        shutil.rmtree(self.folder / "lab/pins/logins")

    def configs(self):
        return {name: switch.applied for name, switch in self.switches.items()}

    def sessions_down(self):
        return [
            (name, neighbour)
            for name, switch in self.switches.items()
            for vrf in at(switch.applied, "vrf")
            for wanted in [at(switch.applied, "vrf", vrf, "router", "bgp", "neighbor")]
            for states in [switch.forwarding.sessions(name, vrf) if wanted else {}]
            for neighbour in wanted
            if not states.get(neighbour)
        ]

    def address(self, device, interface):
        """`bond0.` stands for the tagged interface on `bond0`."""
        return next(
            dotted_quad(address.ip)
            for address in self.plan.addresses_of[device]
            if interface in (address.interface, address.interface.rstrip("0123456789"))
        )

    def reached(self, device, source, targets):
        command = [
            "fping",
            "--alive",
            "--retry=1",
            "--timeout=700",
            "--interval=1",
            "--src",
            source,
        ]
        result = self.lab.dataplane.execute(device, [*command, *targets])
        assert result.code in (0, 1), result.output
        return set(targets) & set(result.output.splitlines())

    def unreached(self, device, source, targets, seconds=120):
        """The targets that never answer, although the network is given time to settle."""
        left = set(targets)

        def all_answer():
            left.difference_update(self.reached(device, source, left))
            return not left

        eventually(all_answer, seconds)
        return left


def written(folder, keys):
    (folder / "site.yaml").write_text(yaml.safe_dump({"format": 1, "name": "t", **keys}))
    return plan_site(load_site(folder / "site.yaml"))


def built(folder, keys):
    planned = written(folder, keys)
    build(planned, folder / "generated")
    return planned


@contextmanager
def bench(folder, networks=(), password=PASSWORD, **keys):
    with Lab(built(folder, keys), password, networks) as lab:
        write_inventory(lab, folder / "lab")
        (folder / "lab/password").write_text(password)
        yield Bench(folder, keys, lab)
