"""`monitoring/`: a folder that Prometheus runs from as it is."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.monitoring.alerts import alerts
from aifactory_iac.intent.monitoring.prometheus import (
    ALERTS_FILE,
    Labels,
    cabled_ports,
    collector,
    prometheus,
    targets,
)
from aifactory_iac.outputs.files import File
from aifactory_iac.outputs.yaml_text import HEADING, dump_readable
from aifactory_iac.plan import Plan


def files(plan: Plan) -> Iterator[File]:
    ports, entries = cabled_ports(plan), defaultdict(list)
    for asking, device, address, more in targets(plan, ports):
        labels = f'"device": "{device.name}", {_labels(device.role, device.rack, more)}'
        entry = f'{{"targets": ["{address}"], "labels": {{{labels}}}}}'
        for job in asking:
            entries[job, device.pod].append(entry)
    for (job, pod), own in entries.items():
        yield File(f"monitoring/targets/{job}/pod-{pod:02}.json", "[" + ",\n ".join(own) + "]\n")
    jobs = {job for job, _ in entries}
    yield _file("prometheus.yml", prometheus(plan, jobs))
    yield _file(ALERTS_FILE, alerts(plan, ports, jobs))
    if plan.site.monitoring.collectors:
        yield _file("collector.yml", collector(plan))


@lru_cache(maxsize=64)
def _labels(role: str, rack: str, more: Labels) -> str:
    """Neighbours in a rack share them."""
    return json.dumps({"role": role, "rack": rack, **dict(more)})[1:-1]


def _file(name: str, document: Tree) -> File:
    return File(f"monitoring/{name}", HEADING + dump_readable(document))
