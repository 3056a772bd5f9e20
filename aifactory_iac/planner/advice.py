"""Warnings: what builds, but departs from the reference architecture."""

from collections.abc import Iterator, Sequence

from aifactory_iac.plan import Cable, Network, Purpose
from aifactory_iac.site import Blueprint


def advise(blueprint: Blueprint, cables: Sequence[Cable]) -> Iterator[str]:
    site, architecture = blueprint.site, blueprint.architecture
    if blueprint.design_units > architecture.published_units:
        yield (
            f"{architecture.id} is published up to {architecture.published_units} units;"
            f" {blueprint.design_units} extends its rules past that"
        )
    if site.grow_to and site.grow_to < blueprint.units:
        yield f"the site has outgrown `grow_to: {site.grow_to}`, so cables may have moved"

    gpus = blueprint.nodes * blueprint.server.gpus
    uplink = sum(cable.gbps for cable in cables if cable.purpose is Purpose.UPLINK)
    storage = sum(
        group.count * group.ports * group.gbps for group in blueprint.storage if group.count
    )
    if any(group.count is None for group in blueprint.storage):
        storage += round(gpus * blueprint.storage_gbps_per_gpu + 0.5)
    design = architecture.north_south
    for what, gbps, wanted in (
        ("the uplink", uplink, design.uplink_gbps_per_gpu),
        (Network.STORAGE, storage, design.storage_gbps_per_gpu),
    ):
        if gbps < gpus * wanted:
            yield f"{what} has {gbps / gpus:.3g} Gb/s a GPU; the architecture reserves {wanted:g}"
