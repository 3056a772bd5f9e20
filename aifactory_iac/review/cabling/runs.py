"""One link's parts, from the survey."""

from functools import cache
from typing import NamedTuple

from aifactory_iac.review.cabling.records import End, Medium, Run
from aifactory_iac.review.cabling.stock import Cage, Cut, Optic
from aifactory_iac.review.cabling.survey import Link, Survey, from_head


class Socket(NamedTuple):
    """Where one end of a link plugs in."""

    optic: Optic
    name: str
    """As `device:cage/socket`."""
    leg: int
    longest_m: int
    """Of its cage's links: the splitters of one transceiver are equally long."""
    breakout: Cut | None

    @property
    def takes_splitter(self) -> bool:
        return self.optic.legs > 1 and not self.breakout

    @property
    def end(self) -> End:
        return End(self.optic.part, self.breakout.part if self.breakout else None)


class Fitter:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.optic = cache(Cage.optic)
        self._cord, self._breakout = cache(survey.stock.cord), cache(survey.stock.breakout)

    def run(self, link: Link) -> Run:
        if self.survey.media[link[0]] is Medium.DIRECT_ATTACH:
            return self._direct(link)
        metres, (a, b) = link[4], self.sockets(link)
        reach = min(a.optic.reach_m, b.optic.reach_m)
        if b.takes_splitter or a.takes_splitter:
            head = b if b.takes_splitter else a
            cut, piece, leg = self._splitter(head, head.longest_m, reach), head.name, head.leg
        else:
            connector = (b.breakout or b.optic).connector
            cut, piece, leg = self._cord(b.optic.medium, connector, 1, metres, reach), "", 0
        quantity = max(a.optic.fibres, b.optic.fibres)
        return Run(metres, b.optic.medium, *cut, a.end, b.end, quantity, piece, leg)

    def sockets(self, link: Link) -> tuple[Socket, Socket]:
        a_number, b_number, _, _, _, cable = link
        a = self._socket(a_number, cable.a_device, cable.a_port, cable.gbps)
        b = self._socket(b_number, cable.b_device, cable.b_port, cable.gbps)
        if a.takes_splitter and b.takes_splitter:
            # The splitter of end `b` goes the way, and meets a short one at end `a`.
            a = a._replace(breakout=self._splitter(a, 1, a.optic.reach_m))
        return a, b

    def _socket(self, number: int, device: str, port: str, gbps: int) -> Socket:
        place, cage, lane = self.survey.seat(device, port, gbps)
        longest = self.survey.longest[number]
        optic = self.optic(cage, self.survey.media[number], longest)
        socket, leg = divmod(lane, optic.legs)
        breakout = self._breakout(optic) if optic.legs > 1 else None
        return Socket(optic, f"{device}:{place}/{socket + 1}", leg + 1, longest, breakout)

    def _splitter(self, head: Socket, metres: int, reach_m: int) -> Cut:
        optic = head.optic
        return self._cord(optic.medium, optic.connector, optic.legs, metres, reach_m)

    def _direct(self, link: Link) -> Run:
        head, _, _, _, metres, cable = from_head(link)
        ends = (cable.a_device, cable.a_port), (cable.b_device, cable.b_port)
        device, port = ends[head != link[0]]
        place, _, lane = self.survey.seat(device, port, cable.gbps)
        cut = self.survey.direct[head]
        return Run(metres, Medium.DIRECT_ATTACH, *cut, piece=f"{device}:{place}", leg=lane + 1)
