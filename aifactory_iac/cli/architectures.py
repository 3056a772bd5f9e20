"""The command that lists the built-in architectures, and where their figures come from."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import typer

from aifactory_iac.catalog import (
    Architecture,
    Catalog,
    Entry,
    Provenance,
    ServerModel,
    SwitchModel,
    builtin_ids,
)
from aifactory_iac.cli.common import AsJson, say
from aifactory_iac.cli.printing import table_text
from aifactory_iac.common.errors import InputError, quoted, suggest
from aifactory_iac.common.trees import Tree
from aifactory_iac.readers.documents import Document

app = typer.Typer()


class _Listing(NamedTuple):
    architecture: Architecture
    server: ServerModel
    switches: tuple[SwitchModel, ...]

    @property
    def entries(self) -> Iterator[tuple[str, Entry]]:
        yield from (("architecture", self.architecture), ("server", self.server))
        yield from (("switch", switch) for switch in self.switches)


@app.command("list")
def list_architectures(
    architecture: Annotated[
        str | None,
        typer.Argument(
            metavar="ID", help="An architecture, to see the source of each of its figures."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the built-in architectures."""
    ids, catalog = builtin_ids(Architecture), Catalog()
    if architecture is not None:
        if architecture.lower() not in ids:
            cause = f"there is no architecture {quoted(architecture)}"
            raise InputError(cause, suggest(architecture, ids))
        ids = [architecture.lower()]
    listings = [_listing(catalog, id_) for id_ in ids]
    if as_json:
        typer.echo(json.dumps([_as_json(listing) for listing in listings], indent=2))
    elif architecture is not None:
        typer.echo("\n\n".join(_sources_text(*entry) for entry in listings[0].entries))
    else:
        headings = ["id", ">nodes a unit", ">units", "design", "figures to check", "description"]
        typer.echo(table_text(headings, map(_row, listings)))
        say("`aifactory list ID` gives the source of each figure.")


def _listing(catalog: Catalog, id_: str) -> _Listing:
    own = catalog.load(Architecture, id_, Document(), ())
    storage = own.storage.infiniband_switch if own.storage.fabric == "infiniband" else None
    names = (own.east_west.switch if own.east_west else None, own.switch, storage, own.oob.switch)
    switches = dict.fromkeys(filter(None, names))
    return _Listing(
        own,
        catalog.load(ServerModel, own.server, own.document, ()),
        tuple(catalog.load(SwitchModel, name, own.document, ()) for name in switches),
    )


def _row(listing: _Listing) -> tuple[object, ...]:
    own, counts = listing.architecture, Counter[Provenance]()
    for _, entry in listing.entries:
        counts.update({kind: len(keys) for kind, keys in entry.caveats.items()})
    to_check = ", ".join(f"{counts[kind]} {kind.label}" for kind in Provenance if counts[kind])
    units = f"1-{own.published_units}"
    return own.id, own.nodes_per_unit, units, own.provenance.label, to_check, own.description


def _as_json(listing: _Listing) -> Tree:
    own, shown = listing.architecture, {"description", "nodes_per_unit", "published_units"}
    sources = [
        {"kind": kind, "id": entry.id, "keys": keys, **source.model_dump()}
        for kind, entry in listing.entries
        for keys, source in entry.figures
    ]
    return {
        "id": own.id,
        **own.model_dump(include=shown),
        "design": own.provenance,
        "sources": sources,
    }


def _sources_text(kind: str, entry: Entry) -> str:
    lines = [f"{kind} {entry.id}: {entry.description}"]
    for keys, source in entry.figures:
        lines += (f"  {source}", f"    {', '.join(keys)}")
    return "\n".join(lines)
