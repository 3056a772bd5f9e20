"""A site's folder through the years, and what must hold of it at each step."""

import csv
import random
from collections import Counter

import yaml

from aifactory_iac import build, load_site, plan_site
from aifactory_iac.outputs import tables
from aifactory_iac.outputs.lock import lock_files, write_lock
from aifactory_iac.planner import plan_next, plan_with_moves
from aifactory_iac.site.lock import lock_from_output, lock_of


class LockedSite:
    def __init__(self, folder, architecture="hgx-b300", **keys):
        folder.mkdir(exist_ok=True)
        self.file, self.folder = folder / "site.yaml", folder / "site.lock"
        self.keys = {"format": 1, "name": "fra1", "architecture": architecture}
        self.edit(**keys)

    def edit(self, **keys):
        """None removes a key."""
        self.keys = {key: value for key, value in (self.keys | keys).items() if value is not None}
        self.file.write_text(yaml.safe_dump(self.keys))
        return self

    def plan(self):
        return plan_site(load_site(self.file))

    def with_moves(self):
        site = load_site(self.file)
        return plan_with_moves(site, lock_of(site))

    def lock(self):
        return self.record(self.plan())

    def accept(self, stages=None):
        site = load_site(self.file)
        return self.record(plan_next(site, lock_of(site), stages=stages))

    def record(self, plan):
        write_lock(self.folder, list(lock_files(plan, lock_of(plan.site))))
        return plan

    def rows(self, table):
        with (self.folder / f"{table}.csv").open(newline="") as stream:
            return list(csv.DictReader(stream))

    def write(self, table, rows):
        self.folder.mkdir(exist_ok=True)
        with (self.folder / f"{table}.csv").open("w", newline="") as stream:
            titles = dict.fromkeys(title for row in rows for title in row)
            writer = csv.DictWriter(stream, titles)
            writer.writeheader()
            writer.writerows(rows)

    def set(self, table, where, **cells):
        """Edits the first row that has the cells `where`, and returns its line."""
        rows = self.rows(table)
        index = next(n for n, row in enumerate(rows) if where.items() <= row.items())
        rows[index] |= cells
        self.write(table, rows)
        return index + 2


def facts(plan):
    """All that a lock promises to keep, under ids, and read without the lock's own code."""
    ids = {device.name: device.id for device in plan.devices}
    racks = {rack.name: rack.id or rack.name for rack in plan.racks}
    found = {("name", d.id, d.name) for d in plan.devices}
    found |= {("place", d.id, racks[d.rack], d.rack_unit) for d in plan.devices}
    found |= {("floor", racks[rack.name], rack.x_m, rack.y_m) for rack in plan.racks}
    found |= {("cable", ids[c.a_device], c.a_port, ids[c.b_device], c.b_port) for c in plan.cables}
    found |= {("asn", ids[name], router.asn) for name, router in plan.routers.items()}
    found |= {("vrf", *vrf[:3]) for router in plan.routers.values() for vrf in router.vrfs}
    found |= {
        ("address", ids[a.device], a.interface, a.cidr, a.subnet.vlan, a.subnet.vni)
        for a in plan.addresses
    }
    found |= {
        ("segment", ids[a.links[0].a_device], a.segment) for a in plan.attachments if a.segment
    }
    if plan.slurm:
        found |= {("slurm", server.id) for server in plan.slurm.controllers}
    if cluster := plan.kubernetes:
        found |= {("control plane", ids[name]) for name in cluster.control_plane}
        found.add(("kubernetes", *cluster[1:]))
    return found


def lost(before, after):
    """The facts that no longer hold of the devices that stay."""
    gone = {d.id for d in before.devices} - {d.id for d in after.devices}
    gone |= {rack.id for rack in before.racks} - {rack.id for rack in after.racks}
    ids = {device.name: device.id for device in before.switches}
    # A switch's address on a port or in a VLAN goes with what is cabled to it.
    lapsed = {("address", ids[a.device], a.interface) for a in before.addresses if a.device in ids}
    lapsed -= {fact[:3] for fact in facts(after)}
    changed = facts(before) - facts(after)
    return {
        fact for fact in changed if gone.isdisjoint(fact[:2] + fact[3:4]) and fact[:3] not in lapsed
    }


def printed(plan):
    return plan.fingerprint, [file.text for file in tables.files(plan)]


def output_of(plan, folder):
    """Its tables, as `lock --from` reads them."""
    for file in tables.files(plan):
        (folder / file.path).parent.mkdir(exist_ok=True)
        (folder / file.path).write_text(file.text)
    return lock_from_output(folder)


def moved_links(before, after, network):
    old, new = ({c.ends for c in plan.cables if c.network == network} for plan in (before, after))
    return len(old - new)


def least_moves(before, draft, network):
    """Two switches keep no more links than the design gives them, on whichever ports."""
    old, new = (
        Counter(
            (c.a_device, c.b_device)
            for c in plan.cables
            if (c.network, c.purpose) == (network, "fabric")
        )
        for plan in (before, draft)
    )
    return (old - new).total()


def settle(site):
    """Accepts stage after stage. Each must be sound, and be the same once it is read back."""
    while True:
        accepted = site.accept(stages=1)
        plan = site.plan()
        assert printed(plan) == printed(accepted)
        assert build(plan, site.file.with_name("generated"), check=True)
        if not plan.lock.settings.between_stages:
            return plan


class Years:
    """Changes that an operator might make, one at a time."""

    def __init__(self, site, seed, most_units):
        self.site, self.random, self.most_units = site, random.Random(seed), most_units
        self.groups = 0

    def change(self, plan):
        steps = (self.grow, self.grow, self.shrink, self.add_group, self.resize_group)
        step = self.random.choice((*steps, self.reserve, self.rename, self.replace, self.storage))
        step(plan)
        return step.__name__

    def _support(self):
        usual = [{"name": "admin", "count": 2, "admin": True}, {"name": "support", "count": 6}]
        return [dict(group) for group in self.site.keys.get("support", usual)]

    def grow(self, _):
        units = self.site.keys["units"]
        self.site.edit(units=min(self.most_units, units + self.random.choice((1, 1, 2, units))))

    def shrink(self, _):
        self.site.edit(units=self.random.randint(1, self.site.keys["units"]))

    def add_group(self, _):
        groups, self.groups = self._support()[:4], self.groups + 1
        group = {"name": f"g{self.groups}x", "count": self.random.randint(1, 9)}
        groups.insert(self.random.randint(0, len(groups)), group)
        self.site.edit(support=groups)

    def resize_group(self, _):
        groups = self._support()
        group = self.random.choice(groups)
        group["count"] = min(30, max(2, group["count"] + self.random.choice((-2, 1, 2, 12))))
        self.site.edit(support=groups)

    def storage(self, _):
        fixed = {"name": "home", "count": self.random.randint(2, 20)}
        own = self.site.keys.get("storage", {}) | {"groups": [fixed, {"name": "storage"}]}
        self.site.edit(storage=own)

    def reserve(self, plan):
        used = {address.ip for address in plan.addresses}
        subnet = self.random.choice([s for s in plan.subnets if s.id and s.prefix.length < 28])
        free = range(subnet.prefix.first + 5, subnet.prefix.first + 10)
        pools = self.site.keys.get("pools", {})
        more = [".".join(map(str, ip.to_bytes(4))) for ip in free if ip not in used][:1]
        if subnet.prefix.length <= 24:
            self.site.edit(pools=pools | {"reserved": [*pools.get("reserved", ()), *more]})

    def rename(self, _):
        word = self.random.choice("abcdef")
        naming = {
            "node": f"{{site}}-{word}{{number:04}}",
            "support": f"{word}-srv{{number:03}}",
            "switch": f"{word}-{{fabric}}-{{kind}}{{number}}",
            "network_rack": f"{word}{{pod}}{{side}}{{index}}",
        }
        self.site.edit(name=f"site-{word}", naming=naming)

    def replace(self, plan):
        is_sn5600 = any(switch.model == "SN5600" for switch in plan.switches)
        self.site.edit(switch="sn5610" if is_sn5600 else "sn5600")


def walk(site, seed, most_units, steps):
    years = Years(site, seed, most_units)
    before = site.lock()
    for _ in range(steps):
        step = years.change(before)
        needed = site.with_moves()
        if not needed.lock.moves:
            assert lost(before, needed) == set(), step
            assert {d.id for d in before.devices} <= {d.id for d in needed.devices}, step
        after = settle(site)
        kinds = Counter(fact[0] for fact in lost(before, after))
        yield step, before, after, kinds
        before = after
