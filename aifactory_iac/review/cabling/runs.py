"""One link's parts, from the survey."""

from functools import cache
from typing import NamedTuple

from aifactory_iac.review.cabling.records import End, Medium, Run
from aifactory_iac.review.cabling.stock import Cage, Optic
from aifactory_iac.review.cabling.survey import Link, Survey, from_head


class Socket(NamedTuple):
    """Where one end of a link plugs in."""

    optic: Optic
    name: str
    """As `device:cage/socket`."""
    leg: int
    longest_m: int


class Fitter:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.optic = cache(Cage.optic)
        self._cord, self._breakout = cache(survey.stock.cord), cache(survey.stock.breakout)

    def run(self, link: Link) -> Run:
        if self.survey.media[link[0]] is Medium.DIRECT_ATTACH:
            return self._direct(link)
        metres, (a, b) = link[4], self.sockets(link)
        breakouts = [self._breakout(s.optic) if s.optic.legs > 1 else None for s in (a, b)]
        splits = [
            s
            for s, cut in zip((b, a), breakouts[::-1], strict=True)
            if s.optic.legs > 1 and not cut
        ]
        if len(splits) == 2:
            # Two splitters meet: the one at `b` goes the way, and a short one at `a` joins it.
            optic = a.optic
            breakouts[0] = self._cord(optic.medium, optic.connector, optic.legs, 1, optic.reach_m)
        head = splits[0] if splits else None
        reach = min(a.optic.reach_m, b.optic.reach_m)
        if head:
            optic = head.optic
            cut = self._cord(optic.medium, optic.connector, optic.legs, head.longest_m, reach)
        else:
            connector = (breakouts[1] or b.optic).connector
            cut = self._cord(b.optic.medium, connector, 1, metres, reach)
        a_end, b_end = (
            End(socket.optic.part, breakout and breakout.part)
            for socket, breakout in zip((a, b), breakouts, strict=True)
        )
        return Run(
            route_m=metres,
            length_m=cut.length_m,
            medium=b.optic.medium,
            cable=cut.part,
            connector=cut.connector,
            polarity=cut.polarity,
            a=a_end,
            b=b_end,
            quantity=max(a.optic.fibres, b.optic.fibres),
            piece=head.name if head else "",
            leg=head.leg if head else 0,
        )

    def sockets(self, link: Link) -> tuple[Socket, Socket]:
        a, b, _, _, _, cable = link
        return (
            self._socket(a, cable.a_device, cable.a_port, cable.gbps),
            self._socket(b, cable.b_device, cable.b_port, cable.gbps),
        )

    def _socket(self, number: int, device: str, port: str, gbps: int) -> Socket:
        survey = self.survey
        place, cage, lane = survey.mounts[device].panel[port, gbps]
        longest = survey.longest[number]
        optic = self.optic(cage, survey.media[number], longest)
        socket, leg = divmod(lane, optic.legs)
        return Socket(optic, f"{device}:{place}/{socket + 1}", leg + 1, longest)

    def _direct(self, link: Link) -> Run:
        head, _, _, _, metres, cable = from_head(link)
        device, port = cable[2:4] if head == link[0] else cable[4:6]
        place, _, lane = self.survey.mounts[device].panel[port, cable.gbps]
        cut = self.survey.direct[head]
        return Run(
            route_m=metres,
            length_m=cut.length_m,
            medium=Medium.DIRECT_ATTACH,
            cable=cut.part,
            connector=cut.connector,
            polarity=cut.polarity,
            a=End(),
            b=End(),
            piece=f"{device}:{place}",
            leg=lane + 1,
        )
