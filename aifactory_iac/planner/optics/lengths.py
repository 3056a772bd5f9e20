"""Every link measured, and a medium chosen for every cage.

Links that share a transceiver share its medium, so one long link can make its neighbours
single-mode. The links that come by `grow_to` are measured too, so that none of them will ever ask
for another part than today's.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, groupby
from operator import attrgetter

from aifactory_iac.catalog import Parts
from aifactory_iac.plan import Cable, FullSize, Network, Purpose
from aifactory_iac.plan.cabling import Medium
from aifactory_iac.plan.records import Today
from aifactory_iac.planner.optics.cages import Seat, mounts_of
from aifactory_iac.planner.optics.parts import Cage, Cut, PartsList
from aifactory_iac.site import Site

Link = tuple[int, int, Cage, Cage, int, Cable]
"""The cages at both ends by number and by kind, the metres between them, and the plan's row."""
Head = tuple[int, int]
"""Where a cable of several links starts: a cage by its number, and a socket in it."""


class Lengths:
    def __init__(self, site: Site, parts: Parts, full_size: FullSize, today: Today) -> None:
        self.parts_list, later = PartsList(parts), []
        if len(today.devices) < len(full_size.devices):
            here = {device.name for device in today.devices}
            later = [
                c for c in full_size.cables if c.a_device not in here or c.b_device not in here
            ]
        self._mounts, cages = mounts_of(full_size, self.parts_list, site.floor.tray_height_m)
        self._slack_mm = round(site.floor.slack_m * 1000)

        self.links: dict[tuple[Network, Purpose], list[Link]] = defaultdict(list)
        """Today's."""
        for kind, cables in groupby(today.cables, key=attrgetter("network", "purpose")):
            self.links[kind] += self.measure(cables)
        self.longest = [0] * cages
        """The longest link of each cage, in metres."""
        self.media = [Medium.MULTIMODE] * cages
        self.direct: dict[int, Cut] = {}
        """The copper cables, by the switch's cage that each starts from."""
        self.active: dict[int, Cut] = {}
        """The active optical cables, by the cage at end `a`."""

        short: list[Link] = []
        shared: list[Link] = []
        self.past_reach: list[Link] = []
        """Today's."""
        for links in self.links.values():
            self.past_reach += self._grade(links, short, shared)
        self._grade(self.measure(later), short, shared)
        self._spread_single_mode(short)
        self._choose_copper(shared, site.bill.direct_attach)
        models = {model for cable in parts.active_optical.values() for model in cable.switches}
        if switches := {d.name: d.model for d in today.devices if d.model in models}:
            self._choose_active_optical(switches)
        self.straight = self._straight(shared)
        """The cages at end `b` whose sockets each face one socket, and need no splitter."""

    def measure(self, cables: Iterable[Cable]) -> list[Link]:
        """Within a rack, straight up; else up to the tray, along the rows, across them and down."""
        mounts, extra, links = self._mounts, self._slack_mm + 999, []
        for cable in cables:
            a_panel, a_first, a_rack, ax, ay, az, a_rise = mounts[cable.a_device]
            b_panel, b_first, b_rack, bx, by, bz, b_rise = mounts[cable.b_device]
            a, a_cage, _ = a_panel[cable.a_port, cable.gbps]
            b, b_cage, _ = b_panel[cable.b_port, cable.gbps]
            mm = abs(az - bz) if a_rack is b_rack else a_rise + abs(ax - bx) + abs(ay - by) + b_rise
            links.append((a_first + a, b_first + b, a_cage, b_cage, (mm + extra) // 1000, cable))
        return links

    def seat(self, device: str, port: str, gbps: int) -> Seat:
        panel, *_ = self._mounts[device]
        return panel[port, gbps]

    def _straight(self, shared: list[Link]) -> set[int]:
        facing: dict[Head, Head] = {}
        crossed: set[Head] = set()
        ends = []
        for a, b, a_cage, b_cage, _, cable in shared:
            if a_cage is b_cage and a_cage.legs > 1:
                a_socket, a_leg = divmod(self.seat(*cable.a_end, cable.gbps)[2], a_cage.legs)
                b_socket, b_leg = divmod(self.seat(*cable.b_end, cable.gbps)[2], b_cage.legs)
                near, far = (a, a_socket), (b, b_socket)
                ends.append((near, far))
                faced = facing.setdefault(near, far), facing.setdefault(far, near)
                if a_leg != b_leg or faced != (far, near):
                    crossed.update((near, far))
        if not ends:
            return set()
        # A cage that also faces another kind, such as an adapter's, is split for that.
        mixed = {cage for link in shared if link[2] is not link[3] for cage in link[:2]}
        bent = {
            far[0]
            for near, far in ends
            if near in crossed or far in crossed or near[0] in mixed or far[0] in mixed
        }
        return {far[0] for _, far in ends} - bent

    def _grade(self, links: list[Link], short: list[Link], shared: list[Link]) -> list[Link]:
        """Note the cages that are past multimode, and the links that may yet be anything.

        Returns the links that nothing reaches.
        """
        past_reach = []
        longest, media, single_mode = self.longest, self.media, Medium.SINGLE_MODE
        for link in links:
            a, b, a_cage, b_cage, metres, _ = link
            if metres > longest[a]:
                longest[a] = metres
            if metres > longest[b]:
                longest[b] = metres
            if metres > a_cage.multimode_m or metres > b_cage.multimode_m:
                media[a] = media[b] = single_mode
                if metres > a_cage.reach_m or metres > b_cage.reach_m:
                    past_reach.append(link)
            else:
                short.append(link)
            if metres <= b_cage.shares_to_m or metres <= a_cage.shares_to_m:
                shared.append(link)
        return past_reach

    def _spread_single_mode(self, short: list[Link]) -> None:
        media = self.media
        changed = True
        while changed:
            changed = False
            for a, b, _, _, _, _ in short:
                if media[a] is not media[b]:
                    media[a] = media[b] = Medium.SINGLE_MODE
                    changed = True
            # Cages chain in the order of their links, so one sweep each way settles most.
            short.reverse()

    def _choose_copper(self, shared: list[Link], networks: tuple[str, ...]) -> None:
        """One cable takes all the links of a cage, or none."""
        by_head = defaultdict(list)
        for link in shared:
            if link[-1].network in networks:
                link = from_head(link)
                by_head[link[0]].append(link)
        for head, links in by_head.items():
            _, far, head_cage, far_cage, _, _ = links[0]
            cut = self.parts_list.direct_attach(head_cage, far_cage, self.longest[head])
            if not cut or any(link[3] is not far_cage for link in links):
                continue
            # A twin cage at the far end must have these links, and no other.
            if far_cage.links > 1 and not (
                {link[1] for link in links} == {far} and len(links) == far_cage.links
            ):
                continue
            self.direct[head] = cut
            for link in links:
                self.media[head] = self.media[link[1]] = Medium.DIRECT_ATTACH

    def _choose_active_optical(self, switches: dict[str, str]) -> None:
        """Not toward a router, whose maker decides what its ports take."""
        for a, b, a_cage, b_cage, metres, cable in chain(*self.links.values()):
            switch = switches.get(cable.b_device) or switches.get(cable.a_device)
            if not switch or a_cage is not b_cage or cable.purpose is Purpose.UPLINK:
                continue
            cut = self.parts_list.active_optical(a_cage, switch, metres)
            if cut and self.media[a] is not Medium.DIRECT_ATTACH:
                self.active[a] = cut
                self.media[a] = self.media[b] = Medium.ACTIVE_OPTICAL


def from_head(link: Link) -> Link:
    """The link as seen from the end whose cage is split the most."""
    a, b, a_cage, b_cage, metres, cable = link
    return link if a_cage.links > b_cage.links else (b, a, b_cage, a_cage, metres, cable)
