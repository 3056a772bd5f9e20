"""The ZTP script on each release, in real bash with real curl. The switch's own tools only tell."""

import re
import shlex
import shutil
import subprocess
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import jinja2
import pytest

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.drivers.nvue import read_config
from tests.support.labs import built
from tests.support.outside import require
from tests.support.sites import COLLECTION

SWITCH, IMAGE = "t-ns-p01-leaf01", "cumulus-linux-5.17.0-mlx-amd64.bin"
REAL = ("bash", "awk", "cat", "curl", "grep", "mktemp", "rm", "sed", "sort")
INSTALLED = ["onie-install -f -a -i the image", "reboot"]
APPLY, SAVE = "nv config apply --assume-yes", "nv config save"
NEVER_EXPIRES = "nv set system security password-hardening expiration -1"
PASSWORD_SET = ["nv set system aaa user cumulus hashed-password $6$x", APPLY, SAVE]


@pytest.fixture
def ztp(tmp_path):
    require(all(map(shutil.which, REAL)), "curl is not installed")
    served, tools = tmp_path / "generated/provisioning", tmp_path / "bin"
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    url = f"http://127.0.0.1:{server.server_port}"
    releases = {"switches": {SWITCH: 5.17}, "images": url}
    plan = built(tmp_path, {"architecture": "rtx-pro-2-8-5-200", "nodes": 2, "releases": releases})
    (served / "switches").symlink_to("../switches")
    (served / IMAGE).write_text("the image")
    address = dotted_quad(plan.oob_address(SWITCH, "eth0").ip)
    tools.mkdir()
    for name in REAL:
        (tools / name).symlink_to(shutil.which(name))
    for name, line in {
        "ip": f'[ "$1" != vrf ] && echo "2: eth0 inet {address}/24"',
        "nv": '[ "$2" != patch ] || cat "$3" >patched.yaml\n'
        'echo "nv $*" | sed "s, /.*,,"; [ "$2" != "$NV_REFUSES" ]',
        "systemctl": 'echo "systemctl $*"',
        "onie-install": 'echo "onie-install $1 $2 $3 $(cat "$4")"',
        "reboot": "echo reboot",
    }.items():
        (tools / name).write_text(f"#!/bin/sh\n{line}\n")
        (tools / name).chmod(0o755)
    templates = jinja2.Environment()
    templates.filters["quote"] = shlex.quote
    template = (COLLECTION / "roles/provisioning/templates/cumulus-ztp.j2").read_text()
    variables = {"provisioning_url": url, "provisioning_first_hash": "$6$x"}

    def run(release, **environment):
        script = templates.from_string(template).render(variables)
        (tmp_path / "lsb-release").write_text(f"DISTRIB_RELEASE={release}\n")
        command = [tools / "bash", "-c", script.replace("/etc/lsb-release", "lsb-release")]
        environment["PATH"] = tools
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        return done.returncode, done.stdout.splitlines()

    run.served, run.variables = served, variables
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    with server:
        yield run
        server.shutdown()


def test_ztp_installs_the_planned_image_first_and_configures_after_the_reboot(ztp):
    assert ztp("5.11.0") == (0, INSTALLED)
    code, lines = ztp("5.17.0")
    assert (code, lines[-1]) == (0, "nv config save")
    assert "reboot" not in lines


def test_ztp_changes_nothing_if_the_image_is_missing(ztp):
    (ztp.served / IMAGE).unlink()
    assert ztp("5.11.0") == (1, [])


def without_images(ztp):
    table = ztp.served / "ztp.csv"
    table.write_text(re.sub(r"http\S+", "", table.read_text()))


@pytest.mark.parametrize(("release", "has_expiry"), [("5.8.0", False), ("5.14.0", True)])
def test_a_release_with_the_old_syntax_gets_its_password_and_no_config(ztp, release, has_expiry):
    without_images(ztp)
    expiry = [NEVER_EXPIRES] if has_expiry else []
    assert ztp(release) == (1, [f"nv set system hostname {SWITCH}", *expiry, *PASSWORD_SET])


def test_a_config_that_is_refused_leaves_the_password_set(ztp):
    code, lines = ztp("5.17.0", NV_REFUSES="patch")
    assert (code, lines[1:]) == (1, [NEVER_EXPIRES, *PASSWORD_SET, "nv config patch"])


def test_before_5_17_keys_get_a_second_apply_and_leaks_a_restart_of_frr(ztp):
    without_images(ztp)
    with (ztp.served / f"switches/{SWITCH}.yaml").open("a") as config:
        config.write("# authorized-key\n")
    assert ztp("5.16.0")[1][5:] == ["nv config patch", APPLY, APPLY, "systemctl restart frr", SAVE]
    assert ztp("5.17.0")[1][5:] == ["nv config patch", APPLY, SAVE]


@pytest.mark.parametrize(("release", "state"), [("5.16.0", {"state": "enabled"}), ("5.17.0", {})])
def test_a_later_release_than_planned_gets_no_setting_that_it_lacks(ztp, tmp_path, release, state):
    without_images(ztp)
    served = ztp.served / f"switches/{SWITCH}.yaml"
    shutil.copy(served.with_name("t-ns-p01-leaf02.yaml"), served)
    assert ztp(release)[0] == 0
    assert read_config(tmp_path / "patched.yaml")["system"]["docker"] == {**state, "vrf": "mgmt"}


def test_ztp_takes_the_image_from_a_usb_stick(ztp):
    shutil.copy(ztp.served / f"switches/{SWITCH}.yaml", ztp.served / "config.yaml")
    assert ztp("5.11.0", ZTP_USB_MOUNTPOINT=ztp.served) == (0, INSTALLED)
    assert ztp("5.17.0", ZTP_USB_MOUNTPOINT=ztp.served)[1][-1] == "nv config save"


def test_a_stick_gives_its_switch_its_own_password_and_no_other_switch_any(ztp):
    ztp.variables |= {"provisioning_first_hash": "", "provisioning_usb_hashes": {SWITCH: "$6$own"}}
    shutil.copy(ztp.served / f"switches/{SWITCH}.yaml", ztp.served / "config.yaml")
    lines = ztp("5.17.0", ZTP_USB_MOUNTPOINT=ztp.served)[1]
    assert "nv set system aaa user cumulus hashed-password $6$own" in lines
    shutil.copy(ztp.served / "switches/t-ns-p01-leaf02.yaml", ztp.served / "config.yaml")
    assert ztp("5.16.0", ZTP_USB_MOUNTPOINT=ztp.served) == (1, [])
