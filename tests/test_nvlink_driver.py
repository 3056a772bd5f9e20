"""The check of an NVL72 rack, against the lab's trays."""

from dataclasses import replace

import pytest

from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvlink import Rack, require_ready
from aifactory_iac.drivers.tls import Mode, Trust
from aifactory_iac.errors import DeviceError
from aifactory_iac.lab.devices import Lab
from tests.sites import plan

FIRST, LAST = "t-u001-nvlink-switch01", "t-u001-nvlink-switch09"


@pytest.fixture
def lab():
    with Lab(plan("gb300-nvl72", nodes=1), "password") as lab:
        yield lab


def rack(lab):
    trays = [
        Endpoint(
            name, "127.0.0.1", lab.listeners[name].port, "admin", "password", Trust(Mode.INSECURE)
        )
        for name in lab.controllers.trays
    ]
    return Rack("r1", trays)


def test_a_ready_rack_names_its_controller(lab):
    assert (len(rack(lab).trays), require_ready(rack(lab))) == (9, FIRST)


@pytest.mark.parametrize(
    ("tray", "state", "message"),
    [
        (LAST, {"is_dead": True}, f"r1: its switch tray {LAST} is not ready: no answer"),
        (LAST, {"password": "other"}, "refused the password of 'admin'"),
        (LAST, {"has_cluster": True}, f"more than one tray: {FIRST}, {LAST}"),
        (FIRST, {"has_cluster": False}, "nv set cluster state enabled"),
        (FIRST, {"nmx_has_failed": True}, r"is not ok \(GFM: UNCONFIGURED\)"),
    ],
)
def test_a_rack_that_is_not_ready(lab, tray, state, message):
    vars(lab.controllers.trays[tray]).update(state)
    with pytest.raises(DeviceError, match=message):
        require_ready(rack(lab))


def test_nmx_c_is_given_time_to_start(lab, monkeypatch):
    tray = lab.controllers.trays[FIRST]
    tray.nmx_has_failed = True
    monkeypatch.setattr("time.sleep", lambda _: setattr(tray, "nmx_has_failed", False))
    assert require_ready(rack(lab), seconds=60) == FIRST


def test_a_known_fault_is_not_looked_for_again(lab):
    with pytest.raises(DeviceError, match="known"):
        require_ready(replace(rack(lab), fault=DeviceError("r1", "known", "Mend it.")))
