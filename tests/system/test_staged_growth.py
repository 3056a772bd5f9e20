"""A Clos grows from two tiers into three on real FRR, while its nodes ping each other."""

import re

import pytest
import yaml

from tests.support.labs import bench, eventually, require_root, tool
from tests.unit.catalog.test_own_catalog import TINY

SITE = {"architecture": "tiny", "units": 4, "east_west": {"planes": 1}}


def aifactory(site, *words):
    result = tool("aifactory", *words, "site.yaml", cwd=site.folder)
    assert result.code == 0, result.text
    return result.text


def rails(site):
    cables = (cable for cable in site.plan.cables if cable.rail)
    return [(c.a_device, site.address(c.a_device, c.a_port)) for c in cables]


def apply(site, **keys):
    site.edit(**keys)
    site.converge()
    assert eventually(lambda: not site.sessions_down(), 60), site.sessions_down()


@pytest.mark.thorough
@pytest.mark.parametrize("units", [8, 10], ids=["more-spines", "a-third-tier"])
def test_no_packet_is_lost_in_any_stage(tmp_path, units):
    require_root("vtysh", "fping")
    for name in TINY.keys() - {"site"}:
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(TINY[name]))
    with bench(tmp_path, ["east-west"], **SITE) as site:
        site.commission()
        aifactory(site, "lock")
        ports = rails(site)
        senders = [ports[0], ports[1], ports[-2], ports[-1]]
        for number, (node, source) in enumerate(senders):
            targets = [address for other, address in ports if other != node]
            assert not site.unreached(node, source, targets)
            ping = f"fping -q -l -p 100 -t 99000 -i 1 --src {source} {' '.join(targets)}"
            script = f"{ping} >/dev/null 2>/run/ping{number} & echo $! >/run/pid{number}"
            assert site.lab.dataplane.execute(node, ["sh", "-c", script]).code == 0

        stages, file = 0, tmp_path / "site.yaml"
        while not stages or site.plan.lock.settings.between_stages:
            locked = file.read_text()
            file.write_text(yaml.safe_dump(yaml.safe_load(locked) | {"units": units}))
            stage = yaml.safe_load(aifactory(site, "diff", "--json").partition("\nwarning")[0])
            drain = stage["stages"][0]["drain"]
            file.write_text(locked)
            apply(site, maintenance=drain)
            file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | {"units": units}))
            aifactory(site, "lock", "--allow-moves", "--stage", "1")
            apply(site, units=units)
            apply(site, maintenance=[])
            stages += 1
            (node, source), *_ = everyone = rails(site)
            assert not site.unreached(node, source, [a for n, a in everyone if n != node])
        assert stages > 1

        for number, (node, _) in enumerate(senders):
            script = f"kill -INT $(cat /run/pid{number}); sleep 1; cat /run/ping{number}"
            output = site.lab.dataplane.execute(node, ["sh", "-c", script]).output
            counts = [tuple(map(int, own)) for own in re.findall(r"= (\d+)/(\d+)/", output)]
            print(stages, counts)
            assert len(counts) == len(ports) - 2, output
            # The last one may be on its way.
            assert all(sent > 100 and sent - answered <= 1 for sent, answered in counts), output
