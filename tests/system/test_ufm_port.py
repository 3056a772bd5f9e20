"""UFM on the Q3400's own port for it, on ibsim with real OpenSM."""

from aifactory_iac.asbuilt.verification import verify
from tests.support.ibsim import simulated
from tests.support.infiniband_fabrics import written
from tests.support.sites import plan


def test_the_subnet_comes_up_through_it_and_verify_knows_it(tmp_path):
    planned = plan("superpod-gb300", nodes=2)
    [fabric] = planned.infiniband
    files = written(planned, tmp_path / "files", "east-west")
    with simulated(files, tmp_path / "work") as simulator:
        assert "SUBNET UP" in simulator.sweep()
        seen = simulator.run("ibnetdiscover")
    assert seen.count('\n[145]\t"H-') == 4
    (tmp_path / "seen.txt").write_text(seen)
    verdict = verify(planned, None, [tmp_path / "seen.txt"], devices=(), flaps=20)
    assert (verdict.findings, +verdict.links) == ([], {"right": len(fabric.cables)})
