"""Keeps two runs, on any two machines, from changing a switch and its partner at once.

A claim is a pending revision that is never applied. A run makes its own before it looks for
others', so of two runs at least one sees the other. The younger claim then gives way.
"""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from secrets import token_hex
from typing import NamedTuple

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.snippets import Snippet
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvue.client import Client, connect
from aifactory_iac.drivers.polling import poll_until

_CLAIM = Snippet("aifactory-claim", "/etc/aifactory.claim")


class Claim(NamedTuple):
    until: float
    """It lapses then, so that a killed run holds nothing for ever."""
    token: str
    revision: str
    """The change that it is for. Once that is applied, its own state holds others off."""


class _Obstacle(NamedTuple):
    switch: str
    claim: Claim | None


@contextmanager
def claimed(
    client: Client, revision: str, partners: Sequence[Endpoint], lease: float, patience: float
) -> Iterator[None]:
    """Raises `DeviceError` if the switch or a partner is not free within `patience` seconds."""
    deadline = time.monotonic() + patience
    while True:
        own = Claim(time.time() + lease, token_hex(8), revision)
        with _posted(client, own):
            if (obstacle := _first_in_the_way(client, partners, own, deadline)) is None:
                yield
                return
        if time.monotonic() >= deadline:
            who = "it" if obstacle.switch == client.name else f"its partner {obstacle.switch}"
            cause = f"another run is still changing {who} after {patience:g} s"
            raise DeviceError(client.name, cause, "It was not changed. Run again when that ends.")
        time.sleep(1)


def _first_in_the_way(
    client: Client, partners: Sequence[Endpoint], own: Claim, deadline: float
) -> _Obstacle | None:
    """It keeps its place while only younger claims are in the way, since they are withdrawn."""

    def look() -> _Obstacle | None:
        found = list(_obstacles(client, own))
        for partner in partners:
            # A partner that does not answer is for the partner check to refuse.
            with suppress(DeviceError), connect(partner) as other:
                found += _obstacles(other, own)
        return min(found, key=is_younger, default=None)

    def is_younger(obstacle: _Obstacle) -> bool:
        return obstacle.claim is not None and obstacle.claim > own

    seconds = min(deadline - time.monotonic(), (own.until - time.time()) / 2)
    return poll_until(look, lambda found: not (found and is_younger(found)), max(0, seconds))


def _obstacles(client: Client, own: Claim) -> Iterator[_Obstacle]:
    pending = [number for number, its in client.revisions().items() if its.state == "pending"]
    claims = [claim for number in pending if (claim := _claim_in(client, number))]
    # Read again, since a claim is withdrawn only after its revision is under way.
    revisions = client.revisions()
    if any(revision.is_under_way for revision in revisions.values()):
        yield _Obstacle(client.name, None)
    for claim in claims:
        is_open = claim.revision in revisions and revisions[claim.revision].state == "pending"
        if claim != own and is_open and claim.until > time.time():
            yield _Obstacle(client.name, claim)


def _claim_in(client: Client, revision: str) -> Claim | None:
    with suppress(KeyError, TypeError, ValueError):
        snippet = client.state_if_any("/".join(_CLAIM.path), rev=revision)
        until, token, number = json.loads(snippet["content"])
        return Claim(float(until), str(token), str(number))
    return None


@contextmanager
def _posted(client: Client, claim: Claim) -> Iterator[None]:
    number = client.new_revision()
    try:
        client.stage(number, _CLAIM.holding(json.dumps(claim)))
        yield
    finally:
        client.discard_quietly(number)
