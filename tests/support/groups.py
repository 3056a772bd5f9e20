"""Sites of several compute groups, and the changes that such a site goes through."""

import random

from tests.support.locks import LockedSite, facts, lost, settle

MOST_UNITS = {
    "hgx-b300": 10,
    "hgx-b200": 5,
    "gb300-nvl72": 5,
    "gb200-nvl72": 3,
    "rtx-pro-2-8-5-200": 10,
    "rtx-pro-2-4-1-na": 3,
    "superpod-b200": 2,
    "superpod-h100": 2,
    "superpod-b300-spectrum": 1,
    "cpu": 6,
}


def group(name, architecture, units, **keys):
    return {"name": name, "architecture": architecture, "units": units, **keys}


def site_keys(first, *others):
    """With None for each key that an earlier first group may have left."""
    keys = dict.fromkeys(("units", "nodes", "grow_to", "east_west", "server")) | first
    return keys | {"group": keys.pop("name"), "compute": list(others) or None}


def keys_of(first, *others):
    keys = site_keys(first, *others)
    return {key: value for key, value in keys.items() if value is not None and key != "name"}


class MixedSite(LockedSite):
    def __init__(self, folder, *groups, **keys):
        self.groups = groups
        super().__init__(folder, **keys_of(*groups), **keys)

    def regroup(self, *groups):
        self.groups = groups
        return self.edit(**site_keys(*groups))


def facts_of(plan, group):
    """What a lock promises of a group's own devices, whatever becomes of the others."""
    ids = {device.id for device in plan.devices if device.compute == group}
    shared = {s.id for s in plan.switches if s.network != "east-west"}
    own = {fact for fact in facts(plan) if fact[1] in ids}
    # An OOB leaf in a rack has uplinks, which are the shared network's to move.
    return {f for f in own if not (f[0] == "cable" and f[1] in shared and f[2].startswith("swp"))}


class Years:
    def __init__(self, folder, seed, **keys):
        self.random, self.count = random.Random(seed), 0
        first = self.new_group()
        self.site = MixedSite(folder, first, **keys)

    def new_group(self):
        self.count += 1
        architecture = self.random.choice(list(MOST_UNITS))
        units = self.random.choice((1, self.random.randint(1, MOST_UNITS[architecture])))
        own = group(f"g{self.count}", architecture, units)
        if architecture.startswith("hgx") and self.random.random() < 0.3:
            own["east_west"] = {"addressing": "vlan-per-rail"}
        if self.random.random() < 0.2:
            own["grow_to"] = units + 1
        return own

    def change(self):
        """Returns what it did, and the name of the group that it did it to."""
        groups = list(self.site.groups)
        place = self.random.randrange(len(groups))
        steps = ["add"] * (4 - len(groups)) + ["grow", "grow", "shrink"]
        step = self.random.choice(steps + ["retire", "retire", "reorder"] * (len(groups) > 1))
        own = groups[place]
        if step == "add":
            groups.insert(place, own := self.new_group())
        elif step == "retire":
            del groups[place]
        elif step == "reorder":
            self.random.shuffle(groups)
        elif step == "grow":
            groups[place] = own | {"units": own["units"] + self.random.randint(1, 2)}
        else:
            groups[place] = own | {"units": self.random.randint(1, own["units"])}
        self.site.regroup(*groups)
        return step, own["name"]


def walk(folder, seed, steps, **keys):
    """`settle` holds each stage to the proofs."""
    years = Years(folder, seed, **keys)
    before = years.site.lock()
    for _ in range(steps):
        step, name = years.change()
        needed = years.site.with_moves()
        if not needed.lock.moves:
            assert lost(before, needed) == set(), step
        after = settle(years.site)
        yield step, name, before, after, needed.lock.moves
        before = after
