"""What --from read and changed, for people."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tfenv.base.values import either, shortened
from tfenv.cli.output import LABEL_WIDTH, field, wrap
from tfenv.importer.model import Adjustment, Gap, ImportReport, file_of

if TYPE_CHECKING:
    from tfenv.verify.project_check import ProjectCheck

_MOST_FILES_NAMED = 8


def import_report_lines(
    import_report: ImportReport, changes: Sequence[Adjustment], gaps: Sequence[Gap] = ()
) -> Iterator[str]:
    yield from field("Read", either(import_report.files, "and") or "only the code")
    if import_report.unused:
        unused = either(import_report.unused, "and")
        yield from field("Not read", f"{unused}; --from takes any file")
    by_reason: dict[str, list[Adjustment]] = {}
    # tfenv's own limits are shown with the packages.
    for change in _joined([change for change in changes if change.origin != "tfenv"]):
        by_reason.setdefault(change.reason, []).append(change)
    for index, (reason, same) in enumerate(by_reason.items()):
        label = ("" if index else "Changes").ljust(LABEL_WIDTH)
        yield from wrap(f"{_subject(same)}: {reason}.", f"{label}- ", " " * (LABEL_WIDTH + 2))
    texts = [f"{gap.origin} has {gap.need}: {gap.reason}." for gap in gaps[:_MOST_FILES_NAMED]]
    if others := [file_of(gap.origin) for gap in gaps[_MOST_FILES_NAMED:]]:
        texts.append(f"Nor will {either(shortened(others, _MOST_FILES_NAMED), 'and')}.")
    yield from field("Will not run", *texts)


def project_check_lines(check: "ProjectCheck") -> Iterator[str]:
    main = check.in_main_code
    texts = [f"{each.name} ({each.origin}): {each.error}" for each in main[:_MOST_FILES_NAMED]]
    if len(main) > _MOST_FILES_NAMED:
        texts.append(f"There are {len(main) - _MOST_FILES_NAMED} more; --json lists them.")
    if aside := [f"{each.name} ({each.origin})" for each in check.missing if not each.is_main]:
        names = either(shortened(aside, _MOST_FILES_NAMED), "and")
        texts.append(f"For examples, tests or optional parts: {names}.")
    yield from field("Missing", *texts)
    if not texts:
        yield from field("Names", f"It has all {check.names} that the code takes from packages.")


def _joined(changes: Sequence[Adjustment]) -> Iterator[Adjustment]:
    """One for each entry, with all that follows from it."""
    reasons: dict[tuple[str, str], list[str]] = {}
    for origin, entry, reason in changes:
        reasons.setdefault((origin, entry), []).append(reason)
    return (Adjustment(*place, "; it also ".join(texts)) for place, texts in reasons.items())


def _subject(changes: list[Adjustment]) -> str:
    """Entries with one reason share it. Where there are many, the file stands for their lines."""
    if len(changes) <= 3:
        return either([f"{change.entry} ({change.origin})" for change in changes], "and")
    files = shortened(list(dict.fromkeys(file_of(change.origin) for change in changes)), 3)
    return f"{', '.join(change.entry for change in changes)} ({', '.join(files)})"
