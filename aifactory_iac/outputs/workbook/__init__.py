"""The installers' workbook: the cable schedule by rack, and labels to print."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from xlsxwriter.exceptions import FileCreateError  # type: ignore[import-untyped]

from aifactory_iac.checks.proofs.cable_reach import too_long
from aifactory_iac.common.errors import InputError
from aifactory_iac.common.progress import Progress, unobserved
from aifactory_iac.common.wording import counted
from aifactory_iac.outputs.workbook import sheets
from aifactory_iac.outputs.workbook.book import WRITTEN, Book
from aifactory_iac.outputs.workbook.sheets import write_labels
from aifactory_iac.plan import Network, Plan
from aifactory_iac.review.cable_schedule import Pull, schedule


def write_workbook(
    plan: Plan, file: Path, racks: Sequence[str], paper: str, progress: Progress = unobserved
) -> int:
    """Write all of the file or none of it, and return how many links it lists."""
    pulls = list(schedule(plan, racks))
    try:
        _require_replaceable(file)
        target = file.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".aifactory-", dir=target.parent) as folder:
            draft = Path(folder, "draft.xlsx")
            book = Book(draft, f"{plan.site.name} cabling", paper)
            _fill(book, plan, racks, pulls, progress)
            book.close()
            draft.replace(target)
    except (OSError, FileCreateError) as error:
        fault = error if isinstance(error, OSError) else error.args[0]
        remedy = "Name another file with --out, or make room there."
        raise InputError(f"cannot be written: {fault.strerror}", remedy, file=file) from None
    return len(pulls)


def _fill(
    book: Book, plan: Plan, racks: Sequence[str], pulls: list[Pull], progress: Progress
) -> None:
    whole = len(racks) == len(plan.racks)
    facts = {
        "Covers": f"{'All' if whole else f'{len(racks):,} of'} {counted(len(plan.racks), 'rack')},"
        f" with the {counted(len(pulls), 'link')} that end there."
    }
    if far := sum(1 for _ in too_long(plan)):
        facts["Do not order"] = f"The site has {counted(far, 'link')} past reach."
    sheets.write_notes(book, plan, facts)
    sheets.write_racks(book, plan, racks)
    data = [pull for pull in pulls if pull.cable.network is not Network.OOB]
    oob = [pull for pull in pulls if pull.cable.network is Network.OOB]
    sheets.write_schedule(book, plan, "Cables", data, lambda s, done: progress(s, 0.6 * done))
    sheets.write_schedule(book, plan, "OOB", oob, lambda s, done: progress(s, 0.6 + 0.1 * done))
    progress("writing labels", 0.7)
    write_labels(book, data + oob)
    if whole:
        sheets.write_bill(book, plan)
    progress("compressing", 0.85)


def _require_replaceable(file: Path) -> None:
    """Installers tick their rows off, so only a workbook that nobody has saved since may go."""
    if not file.exists() or (file.is_file() and (not file.stat().st_size or _is_untouched(file))):
        return
    cause = "this exists, and is not a workbook as aifactory left it"
    raise InputError(cause, "Name another file with --out, or remove this one.", file=file)


def _is_untouched(file: Path) -> bool:
    try:
        with ZipFile(file) as archive:
            properties = archive.read("docProps/core.xml")
    except (BadZipFile, KeyError):
        return False
    return f"{WRITTEN:%Y-%m-%dT%H:%M:%S}Z</dcterms:modified>".encode() in properties
