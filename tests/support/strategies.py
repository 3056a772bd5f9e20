"""Random sites."""

from hypothesis import strategies as st

from aifactory_iac.site import Site
from aifactory_iac.site.resolving import resolve
from tests.support.groups import MOST_UNITS, group, keys_of
from tests.support.sites import ENTERPRISE, RTX_PRO, SUPERPODS, WITHOUT_EAST_WEST

SPEEDS = st.sampled_from([25, 100, 200, 400])
PORTS = st.sampled_from([2, 4])


def _groups(names, most, **more):
    def group(name):
        keys = {
            "name": st.just(name),
            "count": st.integers(1, most),
            "ports": PORTS,
            "gbps": SPEEDS,
        }
        return st.fixed_dictionaries(keys | more)

    return [group(name) for name in names]


SUPPORT = st.tuples(*_groups(["admin"], 3, admin=st.just(True)), *_groups(["login"], 30))
STORAGE = st.tuples(
    st.just({"name": "scratch"}) | _groups(["scratch"], 4)[0],
    *_groups(["datasets"], 50),
    *_groups(["homes"], 4, network=st.just("north-south")),
)
UPLINKS = [
    {"routing": "static"},
    {"routing": "static", "links": 8, "subnet": "172.30.0.0/29", "gbps": 100},
    {"peers": [{"asn": 65001}, {"asn": 65002}, {}], "subnet": "172.30.0.0/20"},
    {"links": 4, "gbps": 400},
    {"gbps": 100, "gbps_per_gpu": 40},
]
POOLS = [
    {"site": "10.40.0.0/15"},
    {"reserved": ["10.48.0.0/24", "10.128.0.64-10.128.0.70", "10.79.255.250", "10.94.255.0/25"]},
]
OPTIONS = {
    "switch": st.sampled_from(["sn5600", "sn5610"]),
    "workload": st.sampled_from(["training", "inference", "rag", "hpc"]),
    "oob": st.just({"spines": "dedicated"}),
    "support": SUPPORT,
    "storage": STORAGE.map(lambda groups: {"groups": groups}),
    "uplink": st.sampled_from(UPLINKS),
    "pools": st.sampled_from(POOLS),
    "vlans": st.just({"extra": [{"name": "web", "id": 30, "subnet": "172.29.0.0/24", "vrf": "W"}]}),
    "naming": st.just({"node": "gpu{number:04}", "switch": "{fabric}{kind}{number}"}),
}


@st.composite
def options(draw):
    """A site without its size."""
    architecture = draw(st.sampled_from([*ENTERPRISE, "hgx-b300", "gb300-nvl72", *SUPERPODS]))
    keys = draw(st.fixed_dictionaries({}, optional=OPTIONS)) | {"architecture": architecture}
    storage = keys["storage"] = {**keys.get("storage", {})}
    storage["fabric"] = draw(st.sampled_from([None, None, "north-south", "roce", "infiniband"]))
    if storage["fabric"] not in ("north-south", "roce") and "groups" in storage:
        # A Quantum switch has no slower ports.
        storage["groups"] = [g | {"gbps": max(200, g.get("gbps", 0))} for g in storage["groups"]]
    if architecture == "gb200-nvl72":
        adapter = draw(st.sampled_from(["connectx-7", "connectx-8"]))
        keys["east_west"] = {"adapter": adapter, "fabric": "infiniband"}
    elif architecture in ENTERPRISE and architecture not in WITHOUT_EAST_WEST:
        keys["east_west"] = {"addressing": draw(st.sampled_from(["routed", "vlan-per-rail"]))}
    if architecture in RTX_PRO:
        keys["layout"] = draw(st.sampled_from(["auto", "dedicated"]))
    if architecture == "hgx-b300":
        keys["east_west"]["planes"] = draw(st.sampled_from([1, 2]))
    return keys


def units(keys):
    if keys["architecture"] in SUPERPODS:
        return st.integers(1, 3 if keys["architecture"] == "superpod-gb200" else 6)
    return st.integers(1, 10) | st.integers(1, 40)


@st.composite
def nodes(draw, keys, units):
    """Up to the nodes of `units`."""
    site = Site(format=1, name="t", units=units, **keys)
    return draw(st.integers(1, resolve(site).first.nodes))


_SHARED_OPTIONS = ("switch", "workload", "oob", "support", "uplink", "pools", "vlans")


@st.composite
def _compute_group(draw, name):
    architecture = draw(st.sampled_from(sorted(MOST_UNITS)))
    own = group(name, architecture, draw(st.integers(1, MOST_UNITS[architecture])))
    choices = [{}]
    if architecture in ("hgx-b300", "gb300-nvl72"):
        choices += [{"planes": 4}, {"addressing": "vlan-per-rail"}]
    elif architecture == "gb200-nvl72":
        choices += [{"adapter": "connectx-7", "fabric": "infiniband"}]
    return own | ({"east_west": choice} if (choice := draw(st.sampled_from(choices))) else {})


@st.composite
def mixes(draw):
    """A site of two to four compute groups."""
    first = draw(_compute_group("a"))
    others = [draw(_compute_group(name)) for name in "bcd"[: draw(st.integers(1, 3))]]
    keys = draw(st.fixed_dictionaries({}, optional={key: OPTIONS[key] for key in _SHARED_OPTIONS}))
    if first["architecture"] == "superpod-h100" and "switch" not in keys:
        # The other options ask for faster ports than its switches have.
        return keys_of(first, *others)
    fabric = draw(st.sampled_from([None, None, "north-south", "roce", "infiniband"]))
    return keys | keys_of(first, *others) | {"storage": {"fabric": fabric}}
