"""The collection as Ansible's own tools see it."""

import json
import re
import tarfile
import tomllib

import pytest
import yaml

from tests.support.clusters import require_programs
from tests.support.labs import built, require_root, tool
from tests.support.sites import COLLECTION, ROOT

SOURCE = "plugin: aifactory.iac.site\n"


def listed(source, **environment):
    result = tool("ansible-inventory", "-i", source, "--list", **environment)
    assert result.code == 0, result.text
    inventory = json.loads(result.text[result.text.index("{") :], object_hook=_plain)
    return inventory.pop("_meta")["hostvars"], inventory


def _plain(value):
    return value.get("__ansible_unsafe", value)


@pytest.fixture
def site(tmp_path):
    built(tmp_path, {"architecture": "gb300-nvl72", "units": 1})
    (tmp_path / "aifactory.yml").write_text(SOURCE)
    return tmp_path


def as_static(site, folder="generated"):
    hosts, groups = listed(site / folder / "ansible/inventory")
    text = json.dumps(hosts).replace("{{ inventory_dir }}/../..", str(site / folder))
    return json.loads(text), groups


def test_the_plugin_gives_what_the_static_inventory_does(site):
    hosts, groups = listed(site / "aifactory.yml")
    assert (hosts, groups) == as_static(site)
    assert {"leaves", "east_west", "plane_2", "unit_001", "pod_01"} <= groups.keys()
    assert any(group.startswith("rack_") for group in groups)


def test_the_site_file_itself_can_be_the_source(site):
    enabled = {"ANSIBLE_INVENTORY_ENABLED": "aifactory.iac.site,yaml"}
    assert listed(site / "site.yaml", **enabled) == as_static(site)
    assert listed(site / "generated/ansible/inventory", **enabled)[1] == as_static(site)[1]


def test_one_pod_from_another_output_folder(site):
    (site / "generated").rename(site / "out")
    (site / "aifactory.yml").write_text(f"{SOURCE}generated: out\npods: [1]\n")
    hosts, groups = listed(site / "aifactory.yml")
    all_hosts, all_groups = as_static(site, "out")
    assert hosts == {name: all_hosts[name] for name in all_groups["pod_01"]["hosts"]}
    assert "pod_00" not in groups


def test_an_edited_site_is_planned_anew_but_old_configs_are_not_applied(site):
    file = site / "site.yaml"
    file.write_text(file.read_text().replace("units: 1", "units: 2"))
    assert len(listed(site / "aifactory.yml")[1]["nodes"]["hosts"]) == 36
    # The address is loopback's in case the refusal ever fails.
    command = ("ansible-playbook", "-i", site / "aifactory.yml", "aifactory.iac.switches")
    play = tool(
        *command, "--limit", "t-ns-p01-leaf01", "-e", "ansible_host=127.0.0.1 switch_port=1"
    )
    assert play.code == 2
    assert "older than the site file. Run `aifactory build`" in play.text


def test_a_site_that_is_not_valid_has_no_inventory(site):
    with (site / "site.yaml").open("a") as file:
        file.write("nvue: {roles: {east-west: {qos: null}}}\n")
    listing = tool("ansible-inventory", "-i", site / "aifactory.yml", "--list")
    assert "[routing/east-west/lossy]" in listing.text
    assert "t-u001-n01" not in listing.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("site: nowhere.yaml", "nowhere.yaml: "),
        ("pods: [7]", "the site has no pod 7"),
        ("pods: [one]", "pods: write numbers"),
        ("pod: [1]", "pod: use site, generated or pods"),
    ],
)
def test_a_bad_source_is_explained(site, options, message):
    (site / "aifactory.yml").write_text(SOURCE + options)
    strict = {"ANSIBLE_INVENTORY_UNPARSED_FAILED": "1"}
    result = tool("ansible-inventory", "-i", site / "aifactory.yml", "--list", **strict)
    assert result.code != 0
    assert message in " ".join(result.text.split())
    assert "Traceback" not in result.text


@pytest.mark.parametrize(
    ("kind", "pattern"),
    [
        ("module", "plugins/modules/*.py"),
        ("role", "roles/*"),
        ("inventory", "plugins/inventory/*.py"),
        ("callback", "plugins/callback/*.py"),
    ],
)
def test_ansible_doc_shows_a_page_for_each(kind, pattern):
    names = [f"aifactory.iac.{path.stem}" for path in COLLECTION.glob(pattern)]
    result = tool("ansible-doc", "-t", kind, *names)
    assert result.code == 0
    assert result.text.upper().count("\nOPTIONS (") >= len(names) > 0
    # ansible-core 2.22 warns of a collection of its own.
    assert all("_protomatter" in line for line in result.text.splitlines() if "WARNING" in line)


@pytest.mark.parametrize("role", sorted(COLLECTION.glob("roles/*")), ids=lambda role: role.name)
def test_a_roles_defaults_are_those_of_its_spec(role):
    defaults = yaml.safe_load((role / "defaults/main.yml").read_text())
    specs = yaml.safe_load((role / "meta/argument_specs.yml").read_text())["argument_specs"]
    options = specs["main"]["options"]
    assert defaults.keys() == {name for name in options if not options[name].get("required")}
    assert all(defaults[name] == o["default"] for name, o in options.items() if "default" in o)


@pytest.mark.parametrize(
    "part",
    [
        pytest.param(["--exclude", "extensions"], id="what is shipped"),
        pytest.param(["extensions"], id="molecule", marks=pytest.mark.thorough),
    ],
)
def test_ansible_lint_passes_its_production_profile(part):
    options = ("--offline", "--strict", "--profile", "production")
    result = tool("ansible-lint", *options, *part, cwd=COLLECTION)
    assert result.code == 0, result.text


def test_it_builds_with_ansible_galaxy(tmp_path):
    result = tool("ansible-galaxy", "collection", "build", COLLECTION, "--output-path", tmp_path)
    assert result.code == 0, result.text
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    with tarfile.open(tmp_path / f"aifactory-iac-{version}.tar.gz") as archive:
        assert "roles/switch/tasks/main.yml" in archive.getnames()


def scenarios():
    """CI has time for one."""
    for role in sorted(folder.name for folder in COLLECTION.glob("roles/*")):
        is_in_ci = role == "switch"
        yield pytest.param(role, marks=[] if is_in_ci else [pytest.mark.thorough])


@pytest.mark.parametrize("role", list(scenarios()))
def test_molecule(role, tmp_path):
    create = COLLECTION / f"extensions/molecule/{role}/create.yml"
    if create.exists() and "throwaway-host" in create.read_text():
        require_root("sshd")
    if role in ("kubernetes", "drain"):
        require_programs()
    folder = {"MOLECULE_EPHEMERAL_DIRECTORY": str(tmp_path)}
    result = tool("molecule", "test", "--scenario-name", role, cwd=COLLECTION, **folder)
    assert result.code == 0, result.text[-5000:]
    assert "changed: [m-" in result.text


def test_a_replaced_node_gets_every_role_that_a_new_one_gets():
    def roles(*playbooks):
        texts = ((COLLECTION / f"playbooks/{name}.yml").read_text() for name in playbooks)
        return set(re.findall(r"(?:role|name): aifactory\.iac\.(\w+)", "".join(texts)))

    new = roles("bmcs", "dpus", "dpu_arms", "nodes", "clocks", "gpus", "slurm", "kubernetes")
    assert {"node", "clock", "gpu"} <= new <= roles("replace")
