"""The lab's cables, and which of them and of its switches are out of order."""

from aifactory_iac.plan import Plan

Port = tuple[str, str]


class Wiring:
    def __init__(self, plan: Plan) -> None:
        self.unplugged: set[Port] = set()
        self.far_end: dict[Port, Port] = {}
        self.lay(plan)

    def lay(self, plan: Plan) -> None:
        self.plan = plan
        one_way = {(c.a_device, c.a_port): (c.b_device, c.b_port) for c in plan.cables}
        self.far_end = one_way | {b: a for a, b in one_way.items()}

    def carries(self, port: Port) -> bool:
        return port in self.far_end and self.unplugged.isdisjoint((port, self.far_end[port]))
