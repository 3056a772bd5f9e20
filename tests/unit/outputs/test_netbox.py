"""The export to NetBox, as far as it goes without one. test_netbox_server.py has the rest."""

import json
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count

import pytest

from aifactory_iac.drivers.netbox import Changes, Kind, apply
from aifactory_iac.drivers.netbox.kinds import RULES
from aifactory_iac.lab.server import self_signed
from aifactory_iac.outputs.netbox import records
from tests.support.sites import plan

TOKEN = "nbt_key.secret"


@pytest.mark.parametrize(
    ("architecture", "keys"),
    [
        ("gb300-nvl72", {"units": 1, "uplink": {"subnet": "192.168.0.0/24"}}),
        pytest.param("superpod-gb200", {"units": 2}, marks=pytest.mark.thorough),
        ("superpod-b200", {"nodes": 4}),
        ("hgx-b300", {"units": 1, "uplink": {"routing": "static"}}),
        ("hgx-b300", {"units": 5, "east_west": {"addressing": "vlan-per-rail"}}),
        (
            "rtx-pro-2-2-1-na",
            {"units": 1, "vlans": {"extra": [{"name": "x", "id": 7, "subnet": "10.9.0.0/24"}]}},
        ),
    ],
)
def test_the_records_hold_the_whole_plan_and_each_is_written_after_those_it_names(
    architecture, keys
):
    site = plan(architecture, **keys)
    wanted = list(records(site))
    refs = {record.ref for record in wanted}
    assert len(refs) == len(wanted)
    counts = Counter(ref.kind for ref in refs)
    assert [
        counts[kind] for kind in (Kind.RACK, Kind.DEVICE, Kind.CABLE, Kind.PREFIX, Kind.ADDRESS)
    ] == [
        len(rows) for rows in (site.racks, site.devices, site.cables, site.subnets, site.addresses)
    ]
    identities = {
        (ref.kind, repr([own[k] for k in RULES[ref.kind].identity])) for ref, own, _ in wanted
    }
    assert len(identities) == len(wanted)

    class Counting:
        numbers = count(1)

        def write(self, method, endpoint, objects):
            assert "Ref(" not in repr([body for _, body in objects])
            return [next(self.numbers) for _ in objects]

    changes = Changes("t", tag_exists=True, create=wanted)
    apply(Counting(), changes)
    assert changes.ids.keys() == refs


@contextmanager
def answering(code, body, identity=None):
    """A server on loopback with one answer to everything, and the requests that reached it."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.path)
            self.send_response(code)
            self.send_header("Location", "/elsewhere/")
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if identity:
            server.socket = identity.context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http{'s' if identity else ''}://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


@pytest.fixture
def export(cli, site_file, monkeypatch):
    monkeypatch.setenv("NETBOX_TOKEN", TOKEN)
    file = site_file(architecture="rtx-pro-2-2-1-na", size="nodes: 2")
    return lambda url, *more: cli("export", "netbox", file, "--url", url, *more)


@pytest.mark.parametrize(
    ("code", "body", "message"),
    [
        (200, {"netbox-version": "3.7.8"}, "release 3.7.8 is too old"),
        (200, "<html>", "does not answer as its API does"),
        (200, [], "does not answer as its API does"),
        (302, "", "No redirect is followed"),
        (
            403,
            {"detail": "Invalid token\x1b[0m"},
            "403: Invalid token\\x1b[0m\n  Check NETBOX_TOKEN",
        ),
        (502, "<html>", "502: Bad Gateway"),
    ],
)
def test_a_wrong_answer_is_one_message(export, code, body, message):
    with answering(code, body) as (url, seen):
        result = export(f"{url}/netbox/api/")
    assert (result.code, result.out, seen) == (1, "", ["/netbox/api/status/"])
    assert message in result.err
    assert TOKEN not in result.err


def test_the_token_goes_only_to_a_trusted_certificate(export, tmp_path):
    identity = self_signed("netbox")
    (tmp_path / "ca.pem").write_text(identity.certificate)
    with answering(200, {"netbox-version": "3.0"}, identity) as (url, seen):
        assert "is not trusted" in export(url).err
        assert "holds no certificate" in export(url, "--ca-file", "site.yaml").err
        assert not seen
        assert "too old" in export(url, "--ca-file", "ca.pem").err


@pytest.mark.parametrize(
    ("url", "token", "message"),
    [
        ("{}", "", "NETBOX_TOKEN is not set"),
        ("{}", "Token abc", "not a NetBox token"),
        ("{}?a=b", TOKEN, "not a URL of NetBox"),
        ("netbox", TOKEN, "not a URL of NetBox"),
    ],
)
def test_bad_settings_send_nothing(export, monkeypatch, url, token, message):
    monkeypatch.setenv("NETBOX_TOKEN", token)
    with answering(200, {}) as (own, seen):
        result = export(url.format(own))
    assert (result.code, seen) == (2, [])
    assert message in result.err


def test_plain_http_is_only_for_this_machine(export, monkeypatch):
    monkeypatch.setattr("aifactory_iac.drivers.netbox.client._THIS_MACHINE", ())
    with answering(200, {}) as (url, seen):
        result = export(url)
    assert (result.code, seen) == (2, [])
    assert "would carry the token in the clear" in result.err
