"""The proofs' answers the slow way: every server and switch is a vertex, and networkx finds flows.

It shares no code with the proofs.
"""

import networkx as nx

HEIGHTS = {"leaf": 2, "spine": 3, "core": 4}
# Rates are printed to a thousandth, and networkx is exact only in whole numbers.
SCALE = 1000


class Network:
    """One kind of traffic, with a switch's name or a cable left out. `group` is for east-west."""

    def __init__(self, plan, traffic, lost=None, group=None):
        self.plan, self.graph = plan, nx.DiGraph()
        self._group = group or plan.compute_groups[0].name
        self._gpus = {}
        self.senders, self.receivers, self.others = set(), set(), set()
        self.graph.add_nodes_from(["source", "sink"])
        networks = self._networks(traffic)
        switches = {s.name: s for s in plan.switches if s.network in networks and s.name != lost}
        if networks == {"east-west"}:
            switches = {name: s for name, s in switches.items() if s.group == self._group}
        for name in switches:
            self.graph.add_edge((name, "up"), (name, "down"))
        for cable in plan.cables:
            if cable.purpose == "fabric":
                if cable != lost and {cable.a_device, cable.b_device} <= switches.keys():
                    self._trunk(cable)
            elif end := self._end(traffic, cable):
                switch = cable.a_device if cable.purpose == "uplink" else cable.b_device
                self.graph.add_nodes_from([(end, "up"), (end, "down")])
                if cable != lost and switch in switches:
                    self._link((end, "up"), (switch, "up"), cable.gbps)
                    self._link((switch, "down"), (end, "down"), cable.gbps)
        self.graph.add_edges_from(((end, "down"), "sink") for end in self.receivers)
        self._switches = switches

    def _networks(self, traffic):
        own = {switch.network for switch in self.plan.switches}
        if traffic == "management":
            return {"oob"} if self.plan.layout.oob_spines else {"oob", "north-south"}
        if traffic == "east-west" and self._group == self.plan.layout.consolidated:
            return {"north-south"}
        return {traffic if traffic in own else "north-south"}

    def _link(self, tail, head, gbps):
        before = self.graph.get_edge_data(tail, head, {"capacity": 0})["capacity"]
        self.graph.add_edge(tail, head, capacity=before + gbps * SCALE)

    def _trunk(self, cable):
        a, b = (self.plan.device[name] for name in (cable.a_device, cable.b_device))
        if (a.role, a.network) == (b.role, b.network):
            self._link((a.name, "up"), (b.name, "down"), cable.gbps)
            self._link((b.name, "up"), (a.name, "down"), cable.gbps)
        else:
            self._link((a.name, "up"), (b.name, "up"), cable.gbps)
            self._link((b.name, "down"), (a.name, "down"), cable.gbps)

    def _end(self, traffic, cable):
        """Notes who is at the far end of a cable, if this traffic uses it."""
        device = self.plan.device[cable.a_device]
        end, side = device.name, self.senders if device.role == "node" else self.others
        if traffic == "east-west":
            used, end = cable.rail and device.group == self._group, f"{end} rail {cable.rail}"
        elif traffic == "management":
            used, end = cable.purpose == "management", cable.label
            side = self.receivers if device.admin and cable.a_port == "mgmt" else self.others
        elif traffic == "storage":
            has_ports = any(c.network == "storage" for c in self.plan.cables_of[end])
            shares = device.role == "node" and not has_ports
            used = cable.network == ("north-south" if shares else "storage")
            side = self.receivers if device.role == "storage" else side
        else:
            used = cable.network == "north-south"
            if cable.purpose == "uplink":
                end, side = cable.b_device, self.receivers
        if used:
            side.add(end)
        if used and side is self.senders:
            group = self.plan.compute_of(device)
            adapters = group.rails if traffic == "east-west" else 1
            self._gpus[end] = max(group.server.gpus, 1) / adapters
        return end if used else None

    def to_the_top(self):
        top = max(HEIGHTS[s.role] for s in self._switches.values())
        for name, switch in self._switches.items():
            partners = [
                n for n, s in self._switches.items() if s.plane == switch.plane and n != name
            ]
            if top == HEIGHTS["leaf"] and partners:
                across = self.graph.get_edge_data((name, "up"), (partners[0], "down"))
                self.graph.add_edge((name, "up"), "sink", **(across or {"capacity": 0}))
            elif HEIGHTS[switch.role] == top:
                self.graph.add_edge((name, "up"), "sink")
        return self

    def cut_off(self):
        arriving = nx.ancestors(self.graph, "sink")
        callers = {end for end in self.senders | self.others if (end, "up") in arriving}
        called = set().union(*nx.bfs_layers(self.graph, [(end, "up") for end in callers]))
        answering = {end for end in self.receivers if (end, "down") in called}
        return (self.senders | self.others | self.receivers) - callers - answering

    def flow(self, senders, offers=None):
        self.graph.remove_edges_from(list(self.graph.out_edges("source")))
        for end in senders:
            self.graph.add_edge(
                "source", (end, "up"), **{"capacity": offers[end]} if offers else {}
            )
        return nx.maximum_flow_value(self.graph, "source", "sink")

    def total_gbps(self):
        return self.flow(self.senders) / SCALE

    def is_fair_rate(self, gbps_per_gpu):
        """Whether all that are not cut off can send a little less at once, and no more."""
        senders = self.senders - self.cut_off()
        if not senders:
            return gbps_per_gpu == 0
        less, more = (
            {end: round((gbps_per_gpu * SCALE + step) * self._gpus[end]) for end in senders}
            for step in (-1, 1)
        )
        fits = self.flow(senders, less) == sum(less.values())
        return fits and self.flow(senders, more) < sum(more.values())

    def across(self, half):
        """The flow from the nodes in `half` to the others."""
        senders = {end for end in self.senders if end.split()[0] in half}
        self.graph.remove_edges_from(list(self.graph.in_edges("sink")))
        self.graph.add_edges_from(((end, "down"), "sink") for end in self.senders - senders)
        return self.flow(senders) / SCALE
