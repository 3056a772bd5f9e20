"""The forms for a site's secrets, and the playbook that lists what would stop a run."""

import json
import re
import socket
import subprocess

import pytest
import yaml
from pydantic.alias_generators import to_camel

from aifactory_iac.intent.secrets import SECRETS, Secret
from aifactory_iac.outputs.secret_templates import vault_text
from aifactory_iac.pulumi.provider.config import SECRET_KEYS
from tests.support.hosts import Host
from tests.support.labs import BIN, bench, built, require_root, tool
from tests.support.sites import COLLECTION, contents
from tests.support.stacks import stack_in

ACCESS = {"tacacs": {"servers": ["192.0.2.1"], "secret": "secret:tacacs_key"}}
SITE = {"architecture": "hgx-b200", "nodes": 1, "access": ACCESS}
NO_SECRETS = dict.fromkeys((secret.variable for secret in SECRETS), "")
ALL_SECRETS = dict.fromkeys(NO_SECRETS, "x") | {"switch_secrets": {"tacacs_key": "x"}}


def form(folder):
    return yaml.load((folder / "secrets.yml").read_text(), yaml.BaseLoader)


def test_every_secret_of_a_role_or_a_stack_is_in_the_forms():
    hidden = {
        name
        for file in COLLECTION.glob("roles/*/meta/argument_specs.yml")
        for spec in yaml.safe_load(file.read_text())["argument_specs"].values()
        for name, option in spec.get("options", {}).items()
        if option.get("no_log")
    }
    for_later = {f"{role}_old_password" for role in ("switch", "dpu_arm", "nvlink")}
    for_later |= {"bmc_accounts", "dpu_accounts"}
    assert (
        hidden - for_later - {"switch_secrets", "provisioning_password_hash"} == NO_SECRETS.keys()
    )
    logins = {secret.variable for secret in SECRETS if secret.is_login}
    assert set(SECRET_KEYS) == {*map(to_camel, logins | for_later), "secrets"}


def test_the_form_has_what_this_site_needs_and_no_value(cli, tmp_path):
    assert cli("init", "--architecture", "gb300-nvl72", "--units", "1").code == 0
    assert {"nvlink_password", "dpu_old_password", "slurm_munge_key"} <= form(tmp_path).keys()
    assert set(form(tmp_path).values()) == {""}
    (tmp_path / "secrets.yml").unlink()
    built(tmp_path, SITE | {"managed_elsewhere": ["bmcs", "scheduler"]})
    assert cli("init", "--secrets").code == 0
    assert form(tmp_path) == {"switch_password": "", "switch_secrets": {"tacacs_key": ""}}


def test_ansible_reads_each_secret_as_it_was_typed_in_the_form(tmp_path):
    typed = ["0123456", "yes", "1_0.50", "{{ it }}", ""]
    secrets = [Secret(f"own.key{n}" if n % 2 else f"key{n}", (), "") for n in range(len(typed))]
    secrets.sort(key=lambda secret: secret.variable)
    values = iter(typed)
    text = re.sub("(?m)''$", lambda _: f"'{next(values)}'", vault_text(secrets))
    (tmp_path / "secrets.yml").write_text(text)
    names = ", ".join(secret.variable for secret in secrets)
    copy = f"dest=read.json content={{{{ [{names}] | to_json }}}}"
    read = tool("ansible", "localhost", "-m", "copy", "-a", copy, "-e@secrets.yml", cwd=tmp_path)
    assert read.code == 0, read.text
    assert json.loads((tmp_path / "read.json").read_text()) == typed


def test_a_form_that_may_be_filled_in_is_kept(cli, tmp_path):
    (tmp_path / "secrets.yml").write_text("mine")
    assert cli("init").code == 0
    assert "Move it aside" in cli("init", "--secrets").err
    assert (tmp_path / "secrets.yml").read_text() == "mine"


@pytest.fixture
def site(tmp_path):
    with bench(tmp_path, **SITE) as site:
        yield site


def preflight(site, *arguments, **variables):
    return tool(
        *("ansible-playbook", "-i", "lab/inventory", "aifactory.iac.preflight", *arguments),
        *("-e", json.dumps({"preflight_seconds": 20} | variables)),
        cwd=site.folder,
        **getattr(site, "environment", {}),
    )


def test_a_ready_site_passes_and_nothing_is_written(site):
    before = contents(site.folder)
    play = preflight(site, **ALL_SECRETS, switch_tls="pin-new", switch_pins="new-pins")
    assert play.code == 0, play.text
    assert contents(site.folder) == before


def test_one_pass_lists_all_that_is_in_the_way(site):
    assert tool("aifactory", "init", "--secrets", cwd=site.folder).code == 0
    (site.folder / "key").write_text("of the vault")
    vault = ("--vault-password-file", "key")
    assert tool("ansible-vault", "encrypt", "secrets.yml", *vault, cwd=site.folder).code == 0
    with (site.folder / "site.yaml").open("a") as file:
        file.write("\ngrow_to: 2\n")
    pins = site.folder / "lab/pins"
    (pins / "t-ns-p01-leaf01.pem").write_text((pins / "t-u001-n01-bmc.pem").read_text())
    (pins / "t-ns-p01-leaf02.pem").unlink()
    play = preflight(site, "-e", "@secrets.yml", *vault, bmc_tls="verify", dpu_port=1)
    assert play.code == 2
    for finding in (
        "is older than the site file",
        "`switch_password` has no value",
        "`bmc_password` has no value",
        "`switch_secrets.tacacs_key` has no value",
        "does not match the pin: t-ns-p01-leaf01. ",
        "There is no pin: t-ns-p01-leaf02. ",
        "port is closed: t-u001-n01-dpu-bmc. ",
        r"not trusted: .* and \d+ more. .* `bmc_tls` to `pin-new`",
    ):
        assert re.search(finding, play.text), play.text
    assert "old_password" not in play.text


def test_a_stack_is_asked_for_each_secret_once_and_is_then_ready(site):
    with stack_in(site.folder) as stack:
        site.environment = stack.environment | {"PATH": f"{BIN}:{stack.environment['PATH']}"}
        stack.set(pins="lab/pins", tls="pinned")
        stack.set(secret=True, switchPassword="there already")
        play = preflight(site, preflight_stack="dev")
        assert "`aifactory:secrets.tacacs_key` has no value" in play.text, play.text
        assert "switchPassword" not in play.text

        asked = subprocess.check_output(
            ["bash", "set-secrets.sh"],
            input="0123 typed\n" * len(SECRETS),
            cwd=site.folder,
            env=site.environment,
            text=True,
        )
        assert "aifactory:secrets.slurm_munge_key" in asked
        assert "switchPassword" not in asked
        assert "typed" not in (site.folder / "Pulumi.dev.yaml").read_text()
        assert preflight(site, preflight_stack="dev").code == 0
        assert "typed" not in stack.run("preview", "--diff").text


def test_an_arm_side_must_have_its_port_open(tmp_path):
    built(tmp_path, {"architecture": "gb200-nvl72", "nodes": 1})

    def asked(server):
        own = dict(zip(("ansible_host", "ansible_port"), server.getsockname(), strict=True))
        return tool(
            *("ansible-playbook", "-i", "generated/ansible/inventory", "aifactory.iac.preflight"),
            *("--limit", "dpu_arms", "-e", json.dumps(ALL_SECRETS | own)),
            cwd=tmp_path,
        )

    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        assert "port is closed: t-u001-n01-dpu-arm. " in asked(server).text
        server.listen()
        assert asked(server).code == 0


def test_a_server_is_asked_for_the_programs_that_no_role_installs(tmp_path):
    require_root("sshd")
    built(tmp_path, SITE)
    with Host(tmp_path, "t-u001-n01", "aifactory.iac.preflight", ALL_SECRETS) as host:
        assert "`nvidia-smi` is not installed: t-u001-n01. " in host.play().text
        cut_off = host.play(ansible_ssh_args="-o ProxyCommand=false")
        assert "No login by SSH: t-u001-n01. " in cut_off.text
        asking = tmp_path / "sudo"
        asking.write_text("#!/bin/sh\necho 'sudo: a password is required' >&2\nexit 1\n")
        asking.chmod(0o755)
        sudo = {"ansible_become": True, "ansible_become_user": "nobody"}
        refused = host.play(**sudo, ansible_become_exe=str(asking))
        assert "Ansible cannot work as root: t-u001-n01. " in refused.text, refused.text
