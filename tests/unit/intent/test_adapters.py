"""Which ports are on which card, and what each card is set to."""

import re
import runpy

import pytest
import yaml

from aifactory_iac import load_site, plan_site
from aifactory_iac.catalog import (
    Architecture,
    Catalog,
    ServerModel,
    bond_cards,
    builtin_ids,
    rail_cards,
    varied,
)
from aifactory_iac.intent.nodes import adapter_vars, job_environment, roce_vars
from aifactory_iac.readers.documents import Document
from aifactory_iac.review.work_order.effects import UNKNOWN, rule_for
from aifactory_iac.review.work_order.settings import differences
from tests.support.sites import compute, plan


def server(name, **changes):
    return varied(Catalog().load(ServerModel, name, Document(), ()), changes)


DGX = [({"ns1": 2, "st1": 1}, "dpu1-bmc"), ({"ns2": 2, "st2": 1}, "dpu2-bmc")]
TRAY = [({"ns1": 1, "st1": 2}, "dpu-bmc"), ({"ns2": 1, "st2": 2}, None)]
STORAGE = {"adapter": "ConnectX-7", "gbps": 200}


@pytest.mark.parametrize(
    ("name", "changes", "cards"),
    [
        ("gb300-tray", {}, [({"ns1": 1, "ns2": 2}, "dpu-bmc")]),
        ("dgx-b200", {}, DGX),
        ("dgx-b300", {}, DGX),
        ("dgx-gb200-tray", {}, TRAY),
        ("dgx-gb200-tray", {"pci": None}, TRAY),
        ("dgx-b300", {"storage": None}, [({"ns1": 2}, "dpu1-bmc"), ({"ns2": 2}, "dpu2-bmc")]),
        (
            "hgx-b200",
            {"storage": STORAGE, "management": {"dpu2-bmc": "dpu"}},
            [({"ns1": 1, "ns2": 2}, "dpu-bmc"), ({"st1": 1, "st2": 2}, None)],
        ),
        (
            "hgx-b200",
            {"pci": {"ns1": "0000:31:00.0", "ns2": "0000:b1:00.0"}},
            [({"ns1": 1}, "dpu-bmc"), ({"ns2": 1}, None)],
        ),
    ],
)
def test_ports_are_on_their_cards(name, changes, cards):
    assert [
        (card.ports, card.bmc) for card in bond_cards(server(name, **changes), Catalog())
    ] == cards


@pytest.mark.parametrize("name", builtin_ids(ServerModel))
def test_the_catalog_knows_the_adapters_of_its_servers(name):
    model = server(name)
    assert all(card.adapter for card in rail_cards(model, Catalog()) + bond_cards(model, Catalog()))
    bmcs = [port for port, kind in model.management.items() if kind == "dpu"]
    assert [card.bmc for card in bond_cards(model, Catalog()) if card.bmc] == bmcs


def variables(planned):
    own = adapter_vars(planned, compute(planned)).group_variables["compute_main"]
    own |= roce_vars().site_variables
    return {k.removeprefix("aifactory_"): v for k, v in own.items()}


def as_numbers(settings):
    numbers = {}
    for setting in settings:
        name, first, last, value = re.fullmatch(
            r"(\w+)(?:\[(\d+)\.\.(\d+)\])?=(.*)", setting
        ).groups()
        names = [f"{name}[{n}]" for n in range(int(first), int(last) + 1)] if first else [name]
        numbers |= dict.fromkeys(names, int(value, 0))
    return numbers


@pytest.mark.parametrize(
    ("architecture", "keys", "mode", "planes", "overlay"),
    [
        ("gb300-nvl72", {}, "swplb", 2, "pureL3"),
        ("gb200-nvl72", {"east_west": {"addressing": "vlan-per-rail"}}, "swplb", 2, "l3EVPN"),
        ("superpod-b300-spectrum", {}, "swplb", 2, "pureL3"),
        ("hgx-b300", {"units": 16}, "swplb", 2, "pureL3"),
        ("hgx-b200", {"units": 16}, "none", 1, "pureL3"),
        ("rtx-pro-2-8-5-200", {}, "none", 1, "l3EVPN"),
    ],
)
def test_the_profile_is_nvidias(shared, architecture, keys, mode, planes, overlay):
    nvidias = yaml.safe_load((shared / "data/spectrum-x/RA2.2.yaml").read_text())
    ours = variables(plan(architecture, **{"units": 1} | keys))
    device_id = ours["node_cards"][0]["device_id"]
    stages = nvidias["mlxConfig"][mode][device_id]
    wanted = stages.get("breakout", {}).get(planes, {}) | stages["postBreakout"]
    firmware = as_numbers(ours["node_firmware"]["ew1p1"] + ours["spectrum_x"]["firmware"])
    assert firmware == {name: int(value, 0) for name, value in wanted.items()}

    runtime, own = nvidias["runtimeConfig"], {"deviceId": device_id, "breakout": planes}
    own["multiplane"] = mode
    stages = (
        runtime["adaptiveRouting"],
        runtime["congestionControl"],
        runtime["interPacketGap"][overlay],
    )
    assert [list(stage.items()) for stage in ours["spectrum_x"]["runtime"].values()] == [
        [
            (setting["dmsPath"].removeprefix("/interfaces/interface/"), setting["value"])
            for setting in stage
            if all(setting.get(key, value) == value for key, value in own.items())
        ]
        for stage in stages
    ]
    assert runtime["roce"][1]["value"].index("1") == ours["roce"]["priority"]


def every_design():
    for name in builtin_ids(Architecture):
        variants = Catalog().load(Architecture, name, Document(), ()).variants
        for own in [{"adapter": v.adapter, "fabric": v.fabric} for v in variants] or [{}]:
            yield pytest.param(name, own, id="-".join([name, *own.values()]))


@pytest.mark.parametrize(("architecture", "east_west"), list(every_design()))
def test_mlxconfig_takes_every_setting_and_diff_knows_each(shared, architecture, east_west):
    problem = runpy.run_path(shared / "tools/check_mlxconfig.py")["problem"]
    keys = {"east_west": east_west} if east_west else {}
    ours = variables(plan(architecture, units=1, scheduler="kubernetes", **keys))
    lists = [*ours["node_firmware"].values(), ours["spectrum_x"].get("firmware", [])]
    settings = {setting.replace("LINK_TYPE=", "LINK_TYPE_P2=") for own in lists for setting in own}
    assert settings
    assert [(setting, fault) for setting in settings if (fault := problem(setting))] == []
    names = [".".join(path) for path, *_ in differences({}, {k: v for k, v in ours.items() if v})]
    assert [name for name in names if rule_for(name).effect is UNKNOWN] == []


NIC_MODE = ["INTERNAL_CPU_MODEL=1", "INTERNAL_CPU_OFFLOAD_ENGINE=1"]
BOTH_PORTS = ["HIDE_PORT2_PF=0", "NUM_OF_PF=2"]
PLAIN_ETHERNET = {
    "scheduler": "kubernetes",
    "east_west": {"adapter": "ConnectX-7", "fabric": "ethernet"},
}


@pytest.mark.parametrize(
    ("architecture", "keys", "port", "settings"),
    [
        ("superpod-b200", {}, "ew8p1", ["LINK_TYPE_P1=1"]),
        ("superpod-b200", {}, "ns1", ["LINK_TYPE=2"]),
        ("superpod-b200", {}, "st2", ["LINK_TYPE=1"]),
        ("superpod-b200", {"storage": {"fabric": "roce"}}, "st2", ["LINK_TYPE=2"]),
        ("superpod-b300-quantum", {"scheduler": "kubernetes"}, "ew1p1", ["LINK_TYPE_P1=1"]),
        ("hgx-b200", {"scheduler": "kubernetes"}, "ew1p1", ["LINK_TYPE_P1=2"]),
        ("gb200-nvl72", PLAIN_ETHERNET, "ew1p1", ["LINK_TYPE_P1=2", "SRIOV_EN=1", "NUM_OF_VFS=8"]),
        ("gb300-nvl72", {}, "ns1", None),
        ("hgx-b300", {}, "ns1", ["LINK_TYPE=2"]),
        ("hgx-b300", {"dpus": {"mode": "nic"}}, "ns1", [*BOTH_PORTS, "LINK_TYPE=2"]),
        ("superpod-gb200", {}, "ns1", None),
        ("superpod-gb200", {}, "ns2", ["LINK_TYPE=2", *NIC_MODE]),
    ],
)
def test_the_firmware_suits_the_fabric(architecture, keys, port, settings):
    assert variables(plan(architecture, units=1, **keys))["node_firmware"].get(port) == settings


@pytest.mark.parametrize("split", [["MODULE_SPLIT_M0[8..15]=255"], None])
def test_an_own_server_file_alone_says_how_its_adapters_are_split(tmp_path, split):
    own = {"kind": "server", "extends": "hgx-b300", "east_west": {"split_firmware": split}}
    site = {"format": 1, "name": "t", "architecture": "hgx-b300", "units": 1, "server": "acme"}
    (tmp_path / "acme.yaml").write_text(yaml.safe_dump(own))
    (tmp_path / "site.yaml").write_text(yaml.safe_dump(site))
    firmware = variables(plan_site(load_site(tmp_path / "site.yaml")))["node_firmware"]
    assert firmware["ew1p1"] == [*(split or []), "LINK_TYPE_P1=2"]


def test_a_job_is_told_its_planes_its_class_and_adaptive_routing():
    planned = plan("gb300-nvl72", units=1)
    on_host, in_pod = (
        job_environment(planned, compute(planned)),
        job_environment(planned, compute(planned), in_pod=True),
    )
    listed = on_host.pop("NCCL_IB_HCA").split(",")
    assert (len(listed), listed[0], listed[-1]) == (8, "=mlx5_ew1p1:1:0:0", "mlx5_ew4p2:1:3:1")
    assert on_host.pop("UCX_NET_DEVICES") == ",".join(f"mlx5_ew{n}p1:1" for n in range(1, 5))
    assert in_pod == on_host | {"NCCL_SOCKET_IFNAME": "=eth0"}
    assert (in_pod["NCCL_IB_TC"], in_pod["NCCL_IB_ADAPTIVE_ROUTING"]) == ("106", "1")


@pytest.mark.parametrize(
    ("architecture", "keys", "traffic_class"),
    [
        ("superpod-b200", {}, None),
        ("gb200-nvl72", PLAIN_ETHERNET, "106"),
        ("rtx-pro-2-2-1-na", {}, "106"),
    ],
)
def test_other_fabrics_get_no_spectrum_x(architecture, keys, traffic_class):
    ours = variables(plan(architecture, units=1, **keys))
    assert ours["spectrum_x"] == {}
    assert "NCCL_IB_ADAPTIVE_ROUTING" not in ours["job_environment"]
    assert ours["job_environment"].get("NCCL_IB_TC") == traffic_class
