"""What --from read and changed, for people."""

from collections.abc import Iterator, Sequence

from tfenv.base.values import either
from tfenv.cli.output import LABEL_WIDTH, field, wrap
from tfenv.importer.model import Adjustment, ImportReport


def import_report_lines(
    import_report: ImportReport, changes: Sequence[Adjustment]
) -> Iterator[str]:
    yield from field("Read", either(import_report.files, "and") or "only the code")
    if import_report.unused:
        unused = either(import_report.unused, "and")
        yield from field("Not read", f"{unused}; --from takes any file")
    by_reason: dict[str, list[Adjustment]] = {}
    # tfenv's own limits are shown with the packages.
    for change in (change for change in changes if change.origin != "tfenv"):
        by_reason.setdefault(change.reason, []).append(change)
    for index, (reason, same) in enumerate(by_reason.items()):
        label = ("" if index else "Changes").ljust(LABEL_WIDTH)
        yield from wrap(f"{_subject(same)}: {reason}.", f"{label}- ", " " * (LABEL_WIDTH + 2))


def _subject(changes: list[Adjustment]) -> str:
    """Entries with one reason share it. Where there are many, the file stands for their lines."""
    if len(changes) <= 3:
        return either([f"{change.entry} ({change.origin})" for change in changes], "and")
    files = dict.fromkeys(change.origin.partition(":")[0] for change in changes)
    return f"{', '.join(change.entry for change in changes)} ({', '.join(files)})"
