"""`verify` and `inspect` on a site with an InfiniBand fabric for each of two groups, in `ibsim`."""

import re

import pytest

from aifactory_iac.asbuilt.inspection import inspect
from aifactory_iac.asbuilt.text import inspection_lines
from aifactory_iac.asbuilt.verification import verify
from aifactory_iac.outputs import infiniband
from tests.support.ibsim import Netlist
from tests.support.infiniband_fabrics import discovered
from tests.support.sites import plan

pytestmark = pytest.mark.xdist_group("verify-fabrics")


@pytest.fixture(scope="module")
def planned():
    later = [{"name": "hopper", "architecture": "superpod-h100", "nodes": 3}]
    return plan("superpod-b200", group="train", nodes=4, compute=later)


def fabric_of(planned, group):
    return next(fabric for fabric in planned.infiniband if fabric.group == group)


def netlist(planned, group):
    name = fabric_of(planned, group).switches[0].name
    nets = (file.text for file in infiniband.files(planned) if file.path.endswith("fabric.net"))
    return Netlist(next(text for text in nets if name in text))


@pytest.fixture(scope="module")
def dumps(planned, tmp_path_factory):
    return {
        group: discovered(netlist(planned, group).text, tmp_path_factory.mktemp(group))
        for group in ("train", "hopper")
    }


def judged(planned, *files):
    return verify(planned, None, files, devices=(), flaps=20)


def rewritten(file, text):
    file.write_text(text)
    return file


def test_each_dump_is_held_to_its_own_fabric(planned, dumps):
    links = {group: len(fabric_of(planned, group).cables) for group in dumps}
    for group, other in (("train", "hopper"), ("hopper", "train")):
        verdict = judged(planned, dumps[group])
        assert (verdict.findings, +verdict.links) == ([], {"right": links[group]})
        assert f"No dump reaches the east-west fabric of {other}." in verdict.notes
    both = judged(planned, *dumps.values())
    assert (both.findings, +both.links) == ([], {"right": sum(links.values())})


def test_a_fault_in_the_second_fabric_is_found(planned, dumps, tmp_path):
    cable, fabric = planned.rails_of(planned.compute_group["hopper"])[3], netlist(planned, "hopper")
    fabric.pull((cable.b_device, 1))
    [finding] = judged(planned, dumps["train"], discovered(fabric.text, tmp_path)).findings
    assert (finding.problem, finding.labels) == ("no-link", (cable.label,))


def test_an_adapter_in_the_other_fabric_is_sent_home(planned, dumps, tmp_path):
    own, other = (planned.rails_of(planned.compute_group[name])[0] for name in dumps)
    text = dumps["hopper"].read_text().replace(f"{other.a_device} mlx5_0", f"{own.a_device} mlx5_0")
    moved, missing = judged(planned, rewritten(tmp_path / "seen.txt", text)).findings
    assert (moved.problem, moved.labels) == ("wrong-fabric", (own.label,))
    assert f"to {own.b_device} {own.b_port} " in moved.message
    assert (missing.problem, missing.labels) == ("no-link", (other.label,))


def test_one_fabrics_speed_is_no_measure_of_the_others(planned, dumps, tmp_path):
    text = re.sub("4xSDR", "4xNDR", dumps["train"].read_text())
    assert judged(planned, rewritten(tmp_path / "ndr.txt", text), dumps["hopper"]).findings == []


def test_inspect_keeps_the_fabrics_of_one_log_apart(dumps, tmp_path):
    log = rewritten(tmp_path / "log.txt", "".join(dump.read_text() for dump in dumps.values()))
    found = inspect(log)
    alone = sorted(inspect(dump).adapters for dump in dumps.values())
    assert sorted(own.adapters for own in (found, *found.other_fabrics)) == alone
    assert sum(line.startswith("Fabric ") for line in inspection_lines(found)) == 2
