"""The work order leaves out nothing that `build` writes, and says whom a change disturbs."""

import json
from functools import cache
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from aifactory_iac import InputError
from aifactory_iac.cli.work_order_text import Markdown, Terminal, work_order_text
from aifactory_iac.intent.hosts import InventoryVars
from aifactory_iac.outputs import jobs
from aifactory_iac.outputs.files import File
from tests.support.sites import nvue, plan, work_order

NODES = [f"t-u001-n{number:02}" for number in range(1, 5)]
TACACS = {"servers": ["10.1.1.1"], "secret": "secret:key"}
HARDWARE = {"sockets": 2, "cores_per_socket": 8, "threads_per_core": 1, "memory_mib": 4096}
ADMIN = {"name": "admin", "count": 2, "admin": True}
WEB = {"name": "web", "id": 30, "subnet": "172.29.0.0/24"}
K8S = {"scheduler": "kubernetes"}
QUANTUM = {"architecture": "gb200-nvl72", "units": 2, "east_west": {"fabric": "infiniband"}}


def partitions(**units):
    keys = {"red": 0x10, "blue": 0x11}
    named = [{"name": name, "pkey": keys[name], "units": own} for name, own in units.items()]
    return {"infiniband": {"partitions": named}}


def on_leaves(lines):
    return {"nvue": {"roles": {"north-south-leaf": nvue(lines)}}}


def firmware(version):
    return {"bmcs": {"nodes": {"firmware": {"BMC": version}, "images": [{"source": "bmc.bin"}]}}}


# The keys of the old site, those that the new one sets over them, and what that disturbs.
EDITS = {
    "scheduler": ({}, K8S, "handed-over readdressed rescheduled"),
    "dpu-mode": ({}, {"dpus": {"mode": "dpu"}}, "interfaces rebooted"),
    "dpu-image": (
        {"dpus": {"mode": "dpu"}},
        {"dpus": {"bfb": {"url": "http://a/b.bfb"}}},
        "reimaged",
    ),
    "dpu-mirror": (
        {"dpus": {"bfb": {"url": "http://a/b.bfb"}}},
        {"dpus": {"bfb": {"url": "http://mirror/b.bfb"}}},
        "",
    ),
    "zero-trust": (
        {"dpus": {"zero_trust": True}},
        {"dpus": {"mode": "dpu", "zero_trust": False}},
        "rebooted",
    ),
    "bios": ({}, {"bmcs": {"nodes": {"bios": {"Iommu": "Off"}}}}, "rebooted"),
    "bios-let-go": ({"bmcs": {"nodes": {"bios": {"Iommu": "Off"}}}}, {"bmcs": {}}, ""),
    "boot-order": ({}, {"bmcs": {"support": {"boot_order": ["PXEv4"]}}}, "rebooted"),
    "firmware": (firmware("1"), firmware("2"), "flashed"),
    "bmc-dhcp": ({}, {"bmcs": {"addressing": "dhcp"}}, ""),
    "tacacs": ({}, {"access": {"tacacs": TACACS}}, "access"),
    "ssh-closed": ({}, {"access": {"allow": {"ssh": []}}}, "access"),
    "bmcs-closed": ({}, {"access": {"allow": {"bmcs": []}}}, "access"),
    "api-port": ({}, on_leaves("system api port=9000"), "access"),
    "new-user": ({}, {"access": {"users": {"ada": {"role": "nvue-admin"}}, "banner": "Hi"}}, ""),
    "session-shut": (
        {},
        on_leaves("vrf default router bgp neighbor swp64s0 shutdown=enabled"),
        "reconfigured",
    ),
    "snippet": ({}, on_leaves("system config snippet frr.conf=router bgp"), "reconfigured"),
    "dns": ({}, {"services": {"dns": ["10.1.1.1"], "domain": "example.net"}}, ""),
    # The servers number their routing tables in the order of their interfaces.
    "new-vlan": ({}, {"vlans": {"extra": [WEB]}}, ""),
    "own-prefix": (
        {},
        on_leaves("router policy prefix-list SITE_PREFIXES rule 999 action=permit"),
        "reconfigured",
    ),
    "vlan-goes": (
        {"vlans": {"extra": [WEB]}},
        {"vlans": {}},
        "interfaces readdressed reconfigured",
    ),
    "slurm-state": ({}, {"slurm": {"state_folder": "/mnt/slurm"}}, "scheduler"),
    "slurm-hardware": ({}, {"slurm": {"hardware": HARDWARE}}, "scheduler"),
    "pod-subnet": (K8S, {"kubernetes": {"pod_subnet": "172.20.0.0/16"}}, "scheduler"),
    "handed-to-a-tool": ({}, {"managed_elsewhere": ["nodes"]}, ""),
    "taken-from-a-tool": ({"managed_elsewhere": ["nodes"]}, {"managed_elsewhere": []}, "changed"),
    "monitoring": ({}, {"monitoring": {"collectors": ["10.1.1.1"]}}, ""),
    "switches-renamed": ({}, {"naming": {"switch": "{fabric}{kind}{number}"}}, ""),
    "nodes-renamed": ({}, {"naming": {"node": "gpu{number}"}}, "renamed"),
    "racks": ({}, {"racks": {"weight_kg": 1001}}, ""),
    "engine": (QUANTUM, {"infiniband": {"routing_engine": "updn"}}, "rerouted"),
    "partitioned": (QUANTUM, partitions(red=[1]), "repartitioned"),
    "merged": (
        QUANTUM | partitions(red=[1], blue=[2]),
        partitions(red=[1, 2]),
        "merged repartitioned",
    ),
}

pytestmark = pytest.mark.xdist_group("diff-intents")


def planned(keys):
    return _planned(json.dumps({"units": 1} | keys))


@cache
def _planned(keys):
    return plan(**json.loads(keys))


def order_for(edit):
    old, new, _ = EDITS[edit]
    return work_order(planned(old), planned(old | new))


@cache
def built(site):
    return dict(file for row in jobs.jobs_of(site) for job in row for file in job.files())


def variables_in(text):
    groups = json.loads(text)["all"]["children"] if text else {}
    return {(h, g, str(v)) for g, own in groups.items() for h, v in own["hosts"].items()}


def left_out(old, new, order):
    """Each file or host whose output differs, and which the order does not name."""
    rows = [*order.devices.added, *order.devices.removed, *order.devices.changed]
    addresses = [*order.addresses.added, *order.addresses.removed, *order.addresses.changed]
    devices = {name for row in rows for name in (row["name"], (row | row.get("was", {}))["name"])}
    hosts = devices | {row["device"] for row in addresses}
    hosts |= {host for change in order.settings for host in change.hosts}
    netplans = {h for c in order.settings if c.setting.startswith("netplan.") for h in c.hosts}
    before, after = built(old), built(new)
    for path in sorted(before.keys() | after.keys()):
        was, now, name = before.get(path, ""), after.get(path, ""), Path(path).stem
        if was == now:
            continue
        if "switches/" in path and path.endswith(".yaml"):
            is_named = name in devices | {switch.name for switch in order.switches}
        elif path.startswith("netplan/"):
            is_named = name in devices | netplans
        elif path.startswith("ansible/inventory/pod"):
            differing = {host for host, *_ in variables_in(was) ^ variables_in(now)}
            yield from (h for h in differing if not any(h.startswith(own) for own in hosts))
            continue
        elif path.startswith("ansible/"):
            lines = set(was.splitlines()) ^ set(now.splitlines())
            is_named = order.edited and (order.settings or all("fingerprint" in x for x in lines))
        elif path.startswith("plan/") or path == "report.html":
            is_named = order.edited
        else:
            is_named = path in {change.path for change in order.files}
        if not is_named:
            yield path


SIZES = [{"units": 2}, {"grow_to": 3}, {"cumulus": "5.17"}, {"absent": [NODES[1]]}]
CHANGES = [*SIZES, *(keys for edit in EDITS.values() for keys in edit[:2] if "units" not in keys)]


@settings(max_examples=20)
@given(
    st.sampled_from([{}, {"architecture": "rtx-pro-2-4-3-200"}, QUANTUM]),
    st.lists(st.sampled_from(CHANGES), min_size=2, max_size=4, unique_by=str),
)
def test_whatever_differs_in_the_output_is_in_the_order(base, changes):
    one, other, *common = changes
    shared = base | {key: value for change in common for key, value in change.items()}
    try:
        old, new = planned(shared | one), planned(shared | other)
    except InputError:
        assume(False)
    order = work_order(old, new)
    assert list(left_out(old, new, order)) == []
    text = work_order_text("t", order, Terminal(), whole=False)
    assert ("Edited: " in text) == (built(old) != built(new))


@pytest.mark.parametrize("edit", EDITS)
def test_what_each_edit_disturbs(edit):
    order = order_for(edit)
    assert sorted({each.kind for each in order.disruptive}) == EDITS[edit][2].split()
    assert bool(order.settings or order.files or order.switches) == (edit != "racks")
    for style, whole in ((Terminal(), True), (Markdown(), False)):
        text = work_order_text("t", order, style, whole=whole)
        assert ("No part, device" in text, "Edited: " in text) == (edit == "racks", True)


def test_a_setting_is_listed_for_the_hosts_that_take_it():
    [change] = order_for("bios").settings
    assert vars(change) == {
        "setting": "bmcs.node_bmcs.bios.Iommu",
        "was": None,
        "now": "Off",
        "hosts": [f"{node}-bmc" for node in NODES],
    }
    [reboot] = order_for("bios").disruptive
    assert reboot.devices == reboot.nodes == NODES
    [reboot] = order_for("boot-order").disruptive
    assert ({planned({}).device[name].role for name in reboot.devices}, reboot.nodes) == (
        {"support"},
        [],
    )


def test_nodes_that_go_to_kubernetes_lose_their_rail_addresses():
    order = order_for("scheduler")
    lost = [c for c in order.settings if c.setting == "netplan.ethernets.ew1p1.addresses"]
    assert [(c.hosts, c.now) for c in lost] == [([node], None) for node in NODES]


def test_a_rename_is_a_change_that_hides_no_other():
    keys = {"naming": {"node": "gpu{number}", "switch": "{fabric}{kind}{number}"}}
    order = work_order(planned({}), planned(keys | EDITS["bios"][1]))
    for changes in (order.devices, order.cables, order.addresses):
        assert (changes.added, changes.removed) == ([], [])
    assert {key for row in order.devices.changed for key in row["was"]} == {"name"}
    assert all(row["relabelled"] for row in order.cables.changed)
    assert all(f"nv set system hostname {s.name}" in s.commands for s in order.switches)
    gpus = ["gpu1", "gpu2", "gpu3", "gpu4"]
    assert [(d.kind, d.nodes) for d in order.disruptive] == [("renamed", gpus), ("rebooted", gpus)]


def test_nodes_that_take_each_others_names_are_not_taken_for_each_other():
    old, new = (
        planned({"units": 2, "naming": {"node": name}})
        for name in ("n{unit}-{index}", "n{index}-{unit}")
    )
    order = work_order(old, new)
    renamed = {row["was"]["name"]: row["name"] for row in order.devices.changed}
    assert (renamed["n1-2"], renamed["n2-1"], len(renamed)) == ("n2-1", "n1-2", 6)
    assert [each.kind for each in order.disruptive] == ["renamed"]


def test_merged_partitions_reach_both_sides():
    moved, merged = order_for("merged").disruptive
    units = [{name[:6] for name in each.devices} for each in (moved, merged)]
    assert units == [{"t-u002"}, {"t-u001", "t-u002"}]
    assert "partitions blue and red" in merged.message


def test_one_more_support_server_moves_the_control_plane():
    old, new = (
        planned(K8S | {"support": [ADMIN, {"name": "support", "count": n}]}) for n in (4, 5)
    )
    [move] = [d for d in work_order(old, new).disruptive if d.kind == "handed-over"]
    assert move.message == "Moving Kubernetes's control plane to t-support05, from 1 server"
    assert move.devices == ["t-support02"]


@pytest.mark.parametrize(
    ("switch", "units"),
    [("ew1-p01-leaf01", 8), ("ew1-p01-spine01", 9), ("oob-p01-leaf01", 0)],
)
def test_a_switch_disturbs_the_nodes_below_it(switch, units):
    size = {"units": 9}
    keys = size | {"releases": {"switches": {f"t-{switch}": "5.17.0"}}}
    [upgrade] = work_order(planned(size), planned(keys)).disruptive
    assert (upgrade.devices, len(upgrade.nodes)) == ([f"t-{switch}"], units * len(NODES))


def test_a_new_kind_of_setting_or_file_is_compared_and_counts_as_disruptive(monkeypatch):
    def inventory_vars(site):
        own = {NODES[0]: {"aifactory_fan": site.site.cumulus}}
        return InventoryVars({"aifactory_colour": site.site.cumulus}, host_variables=own)

    def files(site):
        yield File("cooling/pumps.conf", site.site.cumulus)

    monkeypatch.setattr("aifactory_iac.intent.secrets.inventory_vars", inventory_vars)
    monkeypatch.setattr("aifactory_iac.outputs.slurm.files", files)
    order = work_order(plan(units=1, cumulus="5.16.0"), plan(units=1, cumulus="5.16.1"))
    assert {"colour", "fan"} <= {change.setting for change in order.settings if change.effect}
    disruptive = [(file.path, file.added) for file in order.files if file.effect]
    assert disruptive == [("cooling/pumps.conf", ["5.16.1"])]


@pytest.mark.parametrize("architecture", ["hgx-b300", "superpod-gb200"])
def test_growth_disturbs_no_scheduler_or_partition(architecture):
    keys = (
        K8S if architecture == "hgx-b300" else {"architecture": architecture} | partitions(red=[1])
    )
    old, new = (planned(keys | {"units": units, "grow_to": 4}) for units in (1, 3))
    assert work_order(old, new).disruptive == []


def test_a_mac_that_goes_to_another_switch_is_disruptive(cli, site_file):
    Path("macs.csv").write_text("Rack,U,MAC\nnet-p01-a01,47,b83fd2000001\n")
    old = site_file("sheets: macs.csv\n", "hgx-b200", "nodes: 12").rename("old.yaml")
    new = site_file("sheets: macs.csv\n", "hgx-b200", "nodes: 13")
    order = json.loads(cli("diff", old, new, "--json").out)
    devices = [each["devices"] for each in order["disruptive"] if each["kind"] == "reassigned"]
    assert devices == [["fra1-ew1-p01-leaf01"]]
    loss = {"setting": "mac", "was": "b8:3f:d2:00:00:01", "now": None}
    assert loss | {"hosts": ["fra1-ns-p01-leaf01"]} in order["settings"]
