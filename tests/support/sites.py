"""Sites for tests, and ways to look at them."""

import csv
import io
from collections import Counter
from pathlib import Path

from aifactory_iac import Site, plan_site, switch_config
from aifactory_iac.outputs import tables
from aifactory_iac.outputs.jobs import service_files
from aifactory_iac.review import work_order as work_orders

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted(ROOT.glob("inventories/*/site.yaml"))
COLLECTION = ROOT / "ansible/ansible_collections/aifactory/iac"

RTX_PRO = ["rtx-pro-2-8-5-200", "rtx-pro-2-4-3-200", "rtx-pro-2-2-3-400"]
WITHOUT_EAST_WEST = ["rtx-pro-2-2-1-na", "rtx-pro-2-4-1-na", "rtx-pro-2-8-1-na"]
ENTERPRISE = {
    **dict.fromkeys(RTX_PRO + WITHOUT_EAST_WEST, 8),
    "hgx-b200": 16,
    "hgx-b300": 32,
    "gb300-nvl72": 8,
    "gb200-nvl72": 8,
}
SUPERPODS = {
    "superpod-b200": 64,
    "superpod-b300-spectrum": 16,
    "superpod-b300-quantum": 18,
    "superpod-gb200": 16,
}
PUBLISHED_UNITS = ENTERPRISE | SUPERPODS


def plan(architecture="hgx-b300", **keys):
    return plan_site(Site(**{"format": 1, "name": "t", "architecture": architecture, **keys}))


def work_order(old, new):
    return work_orders.work_order(old, new, service_files())


def nvue(lines):
    """Settings from `a b c` (a member), `a b=value` or `a b=null`, with `;` between them."""
    tree = {}
    for line in lines.split(";"):
        path, _, value = line.partition("=")
        *outer, last = path.split()
        inner = tree
        for key in outer:
            inner = inner.setdefault(key, {})
        inner[last] = {"": {}, "null": None}.get(value, int(value) if value.isdecimal() else value)
    return tree


def rows(planned, table):
    """A table as its readers see it."""
    text = next(f.text for f in tables.files(planned) if f.path == f"plan/{table}.csv")
    return list(csv.DictReader(io.StringIO(text)))


def switch_counts(planned, network):
    roles = Counter(device.role for device in planned.devices if device.network == network)
    return roles["leaf"], roles["spine"], roles["core"]


def config(planned, switch):
    return switch_config(planned, switch)[1]["set"]


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


def compute(planned):
    """Its one group of nodes."""
    [group] = planned.compute_groups
    return group
