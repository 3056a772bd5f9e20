"""What each host of a site of several compute groups is given, under either engine."""

import json
import shutil
from collections import defaultdict

import pulumi
import pytest

from aifactory_iac import AifactoryError
from aifactory_iac.intent.inventory import common_variables, group_variables, hosts, site_variables
from aifactory_iac.intent.netplan import Servers
from aifactory_iac.intent.waves import turns
from aifactory_iac.outputs import dpus, infiniband
from aifactory_iac.pulumi import outputs
from aifactory_iac.pulumi.inputs import SERVER_GROUPS, ResourceInputs
from aifactory_iac.pulumi.stack import choices
from aifactory_iac.pulumi.variables import UserVariables
from tests.support.groups import group
from tests.support.labs import built
from tests.support.locks import LockedSite
from tests.support.mixed_site import GROUPS, HOPPER, INFER, PREP, TRAIN, first_node, mixed
from tests.support.sites import COLLECTION, plan
from tests.unit.outputs.test_inventory import ansible

STATIC = "generated/ansible/inventory"
PLUGIN = "plugin: aifactory.iac.site\n"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "aifactory.yml").write_text(PLUGIN)
    return built(folder, mixed()), folder


def variables_in(inventory):
    """Ansible marks the texts that it will not take for templates."""
    text = ansible("ansible-inventory", inventory, "--list")
    listed = json.loads(text, object_hook=lambda own: own.get("__ansible_unsafe", own))
    return listed["_meta"]["hostvars"]


def test_a_host_has_its_own_groups_variables_and_no_others(site):
    planned, folder = site
    static, plugin = variables_in(folder / STATIC), variables_in(folder / "aifactory.yml")
    of_groups = group_variables(planned)
    names = {name for own in of_groups.values() for name in own}
    assert names.isdisjoint(site_variables(planned))
    for host in hosts(planned):
        own = [of_groups[name] for name in host.groups if name in of_groups]
        assert len(own) <= 1
        for loaded in (static, plugin):
            seen = {name: value for name, value in loaded[host.name].items() if name in names}
            assert seen == json.loads(json.dumps(own[0] if own else {}))
    for own in GROUPS:
        assert static[f"{first_node(planned, own)}-bmc"]["aifactory_compute"] == own["name"]


@pytest.mark.parametrize("own", [TRAIN, INFER, HOPPER], ids=lambda own: own["name"])
def test_a_group_has_the_settings_that_it_would_have_alone(site, own):
    name = f"compute_{own['name'].replace('-', '_')}"
    among_others, alone = group_variables(site[0])[name], group_variables(plan(**mixed(own)))[name]
    # These follow the storage fabric, and the rails' place on the north-south pair.
    shared = ("node_firmware", "infiniband_ports", "spectrum_x")
    for variable in alone.keys() - {f"aifactory_{word}" for word in shared}:
        assert among_others[variable] == alone[variable], variable


def test_cpu_workers_have_no_gpus_rails_or_dpus(site):
    planned, _ = site
    own = group_variables(planned)["compute_prep"]
    assert own["aifactory_gpus"] == {"count": 0, "nvlink_racks": False, "ports": {}}
    assert own["aifactory_rdma_names"] == own["aifactory_spectrum_x"] == own["aifactory_dpus"] == {}
    kinds = {host.groups[0] for host in hosts(planned) if "compute_prep" in host.groups}
    assert kinds == {"nodes", "bmcs"}


@pytest.mark.parametrize("source", [STATIC, "aifactory.yml"])
def test_the_users_variables_win_and_a_compute_groups_most(site, tmp_path, source):
    planned, folder = site
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    beside = tmp_path / STATIC if source == STATIC else tmp_path
    for name, text in {
        "all": "aifactory_dpus: of all",
        "bmcs": "aifactory_bmcs: of bmcs",
        "nodes": "aifactory_node_pci: of nodes",
        "compute_infer": "aifactory_node_pci: of infer",
    }.items():
        (beside / "group_vars" / name).mkdir(parents=True, exist_ok=True)
        (beside / "group_vars" / name / "mine.yml").write_text(text)
    loaded = variables_in(tmp_path / source)
    for own, pci in ((TRAIN, "of nodes"), (INFER, "of infer")):
        node = first_node(planned, own)
        assert loaded[node]["aifactory_node_pci"] == pci
        assert loaded[f"{node}-dpu-bmc"]["aifactory_dpus"] == "of all"
        assert loaded[f"{node}-bmc"]["aifactory_bmcs"] == "of bmcs"


def test_a_pod_that_is_loaded_alone_has_its_groups_variables(site):
    planned, folder = site
    node = planned.nodes_in["infer"][0]
    loaded = variables_in(folder / STATIC / f"pod{node.pod:02}.yml")
    assert loaded[node.name]["aifactory_architecture"] == "hgx-b300"


def resources(planned):
    """What Pulumi asks of each server and controller: its variables, files and settings."""
    inputs = ResourceInputs(planned)
    found = list(inputs.nvlink_domains.values())
    for host in inputs.hosts.values():
        found += (*inputs.bmcs(host), *inputs.dpus(host), *inputs.arms(host, {}))
        found += [inputs.node(host, {})] if host.groups[0] in SERVER_GROUPS else []
    return {own.device: own.values() for own in found}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([TRAIN], GROUPS),
        ([INFER], [INFER, TRAIN | {"scheduler": "kubernetes"}]),
        (GROUPS, GROUPS[1:]),
        ([TRAIN, HOPPER], [HOPPER]),
    ],
    ids=["three come", "Kubernetes comes", "the first goes", "one is left"],
)
def test_groups_come_and_go_with_no_change_on_the_other_servers(tmp_path, before, after):
    site = LockedSite(tmp_path, **mixed(*before))
    old = site.lock()
    new = site.edit(**dict.fromkeys(mixed(*before)) | mixed(*after)).with_moves()
    was, now = resources(old), resources(new)
    changed = {name for name in was.keys() & now.keys() if was[name] != now[name]}
    # They have a route to each subnet of host ports.
    assert changed <= {admin.name for admin in old.admin_servers}
    staying = old.compute_group.keys() & new.compute_group.keys()
    assert {node.name for name in staying for node in old.nodes_in[name]} <= now.keys()
    for output in (dpus.files, infiniband.files):
        earlier, later = dict(output(old)), dict(output(new))
        assert all(earlier[path] == later[path] for path in earlier.keys() & later.keys())


def test_a_rail_is_routed_to_its_own_groups_prefix(site):
    planned, _ = site
    for name in ("train", "infer"):
        ports = Servers(planned).netplan(planned.nodes_in[name][0])["network"]["ethernets"]
        for plane, rail, prefix in planned.rails[name]:
            settings, _ = ports[f"ew{rail}p{plane}"]
            assert settings["routes"][-1]["to"] == str(prefix)


def test_ethernet_rails_are_no_infiniband_ports():
    planned = plan(**mixed(group("first", "superpod-b200", 1), INFER))
    ports = {
        name: own.get("aifactory_infiniband_ports")
        for name, own in group_variables(planned).items()
    }
    assert ports["compute_first"][:10] == [*(f"ew{n}p1" for n in range(1, 9)), "st1", "st2"]
    assert not [port for port in ports["compute_infer"] or () if port.startswith("ew")]


def test_a_wave_and_a_partner_stay_in_one_fabric():
    four = group("four", "hgx-b300", 4, east_west={"planes": 4})
    one = group("one", "hgx-b200", 4)
    planned = plan(**mixed(group("two", "hgx-b300", 4), four, one))
    slots, kinds = turns(planned), defaultdict(set)
    for name, (wave, partners) in slots.items():
        switch = planned.device[name]
        kinds[wave].add((switch.network, switch.group, switch.plane, switch.role))
        if switch.network == "east-west":
            assert {planned.device[other].group for other in partners} == {switch.group}
            assert all(slots[other].wave != wave for other in partners)
            if switch.role == "leaf" and switch.group != "one":
                assert {planned.device[other].plane for other in partners} - {switch.plane}
    assert {len(own) for own in kinds.values()} == {1}


def with_image(own, file):
    bfb = {"source": "http://192.0.2.9/nvidia.bfb", "url": f"http://192.0.2.8:8080/bfb/{file}"}
    return own | {"dpus": {"bfb": bfb}}


def test_the_admin_servers_publish_and_let_through_each_groups_images():
    later = INFER | {"bmcs": TRAIN["bmcs"]}
    planned = plan(**mixed(PREP, with_image(TRAIN, "a.bfb"), with_image(later, "b.bfb")))
    variables, files = common_variables(planned), dict(dpus.files(planned))
    images = {image["path"]: image["folder"] for image in variables["aifactory_dpu_images"]}
    assert images == {"bfb/a.bfb": "dpus/train", "bfb/b.bfb": "dpus/infer"}
    assert all("bfb_modify_os" in files[f"{folder}/bf.cfg"] for folder in images.values())
    allowed = {
        (own["to"], own["port"]) for own in variables["aifactory_admin"]["way_out"]["for_all"]
    }
    assert allowed == {("192.0.2.1", 80), ("192.0.2.8", 8080)}


def test_two_images_cannot_have_one_url():
    other = with_image(INFER, "a.bfb")
    other["dpus"]["bfb"]["source"] = "http://192.0.2.9/newer.bfb"
    with pytest.raises(AifactoryError, match=r"compute.*url.*a different image at this URL"):
        plan(**mixed(with_image(TRAIN, "a.bfb"), other))


def test_a_cluster_has_each_groups_variables_below_the_programs(site):
    planned, _ = site
    given = UserVariables.given(planned, {"aifactory_node_pci": {}}, {"infer": {"mine": 1}})
    [slurm] = [own for own in ResourceInputs(planned).clusters(given) if own.playbook == "slurm"]
    variables = {name: json.loads(text) for name, text in slurm.group_variables.items()}
    assert {name: own["aifactory_gpus"]["count"] for name, own in variables.items()} == {
        "compute_train": 4,
        "compute_infer": 8,
        "compute_old_hopper": 8,
        "compute_prep": 0,
    }
    assert [name for name, own in variables.items() if "mine" in own] == ["compute_infer"]
    assert not any("aifactory_node_pci" in own for own in variables.values())
    assert slurm.groups["compute_prep"] == tuple(node.name for node in planned.nodes_in["prep"])
    with pytest.raises(pulumi.RunError, match=r"No compute group is 'infr'.*infer"):
        UserVariables.given(planned, None, {"infr": {}})


def test_pulumi_tells_the_role_which_managers_are_ufm_appliances(site):
    planned, _ = site
    clusters = ResourceInputs(planned).clusters(UserVariables({}, {}))
    [cluster] = [own for own in clusters if own.playbook == "subnet_managers"]
    [fabric] = [own for own in planned.infiniband if own.group]
    assert cluster.groups["ufm"] == fabric.managers
    assert "infiniband/east-west-old-hopper/opensm.conf" in cluster.files


def test_an_arm_side_finds_its_own_groups_settings(tmp_path):
    planned = built(tmp_path, mixed(PREP, TRAIN))
    arm = f"{first_node(planned, TRAIN)}-dpu-arm"
    role = f"@{COLLECTION}/roles/dpu_arm/vars/main.yml"
    shown = ("-c", "local", "-m", "debug", "-a", "var=dpu_arm_settings.name")
    login = "dpu_arm_username=nobody dpu_arm_password=none"
    said = ansible("ansible", tmp_path / STATIC, arm, "-e", role, "-e", login, *shown)
    assert '"dpu_arm_settings.name": "dpu-arm"' in said


def test_a_stacks_outputs_have_every_group(site, tmp_path):
    planned, _ = site
    inputs = ResourceInputs(planned)
    purposes = {subnet["purpose"] for subnet in outputs.subnets(inputs)}
    assert {"plane 2 rail 4", "infer plane 2 rail 8"} <= purposes
    (tmp_path / "hosts.json").write_text(outputs.inventory(inputs, planned.pod_groups))
    loaded = variables_in(tmp_path / "hosts.json")
    for own in GROUPS:
        assert loaded[first_node(planned, own)]["aifactory_architecture"] == own["architecture"]


def test_the_choices_of_a_unit_leave_out_the_gaps():
    assert choices({7, 0, 3, 4, 5}) == "0, 3 to 5, 7"
