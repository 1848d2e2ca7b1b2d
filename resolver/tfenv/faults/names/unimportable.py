"""Modules of a healthy TensorFlow that work as attributes, and fail in an import."""

from collections.abc import Sequence

from packaging.version import Version

from tfenv.base.values import line_of
from tfenv.faults.catalogue import PROGRAM, Finding, load_catalogue
from tfenv.faults.change import Change, allows
from tfenv.faults.log_knowledge import load_log_knowledge
from tfenv.faults.names.lookup import LackingName
from tfenv.faults.names.whole_imports import imported_names
from tfenv.faults.parsing.facts import Facts
from tfenv.faults.parsing.failure import Raised
from tfenv.faults.parsing.frames import PROJECT, PYTHON
from tfenv.faults.running import running_versions
from tfenv.matrix.model import Matrix
from tfenv.matrix.names import NameTable
from tfenv.matrix.spans import span_text
from tfenv.matrix.unimportable import ImportStatement, Unimportable, load_unimportable


def unimportable_cause(
    lacking: LackingName, raised: Raised, facts: Facts, matrix: Matrix
) -> Finding | None:
    """None unless a release that may be running refuses this import."""
    table = lacking.table
    # An error with an inner path is about the real module, so the import has worked.
    if not (table and lacking.having) or lacking.keyword or "api." in raised.message:
        return None
    if table.module != "tensorflow":
        return None
    known = load_unimportable(matrix)
    module = lacking.name if lacking.is_module else lacking.holder
    if not (refusing := (known.absent if lacking.is_module else known.empty).get(module)):
        return None
    releases = running_versions(table, table.everywhere, raised.frames, facts, matrix)
    possible = {*map(line_of, releases)}
    if not possible & refusing:
        return None
    running = max(possible & refusing)
    # Later releases that lack the name altogether give the same words, and are far commoner.
    if running < max(possible) and not table.bit_of(releases[-1]) & lacking.having:
        return None
    statement = _Import(module, _wanted(lacking, raised), _importer(raised), table, matrix)
    finding = statement.finding(running, refusing, known)
    # The same words come from a damaged package, which is likelier than a few old releases.
    if not finding or running == max(possible):
        return finding
    test = f"TensorFlow is {running} or older. Otherwise it is damaged, or its Keras does not fit."
    return finding._replace(is_certain=False, test=test)


def with_working_import(
    finding: Finding, lacking: LackingName, raised: Raised, matrix: Matrix
) -> Finding:
    """For a move to a release that has the name, which may still refuse to import it."""
    table, is_import = lacking.table, raised.kind in ("ImportError", "ModuleNotFoundError")
    if not (table and is_import and finding.change.tf) or table.module != "tensorflow":
        return finding
    module = lacking.name if lacking.is_module else lacking.holder
    wanted, frame = _wanted(lacking, raised), raised.last_frame
    is_from = not lacking.is_module or bool(frame and frame.source.startswith("from "))
    refusing = ImportStatement(wanted, is_from).lines_refusing(load_unimportable(matrix), table)
    statement = _Import(module, wanted, _importer(raised), table, matrix)
    return statement.fitted(finding, finding.change.tf, refusing)


class _Import:
    """``importer`` asks ``module`` for the dotted name ``wanted``."""

    def __init__(
        self, module: str, wanted: str, importer: str, table: NameTable, matrix: Matrix
    ) -> None:
        self._module, self._wanted, self._importer = module, wanted, importer
        self._catalogue, self._logs = load_catalogue(matrix.folder), load_log_knowledge(matrix)
        self._lines = sorted({*map(line_of, matrix.releases)})
        self._having = {*map(line_of, table.versions_in(table.having(wanted)))} & {*self._lines}

    def finding(
        self, running: Version, refusing: set[Version], known: Unimportable
    ) -> Finding | None:
        span = span_text([*refusing], self._lines)
        message = f"In TensorFlow {span}, {self._module} is only an attribute, and not a module."
        rewrite = self._rewrite()
        working = sorted(self._having - known.lines_refusing(self._wanted))
        if not working:
            own = self._catalogue.finding(PROGRAM, f"{message} This import works in no release.")
            return own._replace(advice=rewrite) if self._importer == PROJECT else None
        code, change = self._move(running, working)
        advice = "Use a release in which the import works."
        if self._importer != PROJECT:
            code = "companion-version-skew" if self._logs.is_companion(self._importer) else code
            advice += f" Or use the version of {self._importer} that goes with this one."
        elif running in self._having:
            advice = f"{rewrite} Or use a release in which the import works."
        message += f" This import works in {span_text(working, self._lines)}."
        finding = self._catalogue.finding(code, message)._replace(severity="fatal", advice=advice)
        return finding.cured_by(change)

    def fitted(self, move: Finding, releases: str, refusing: set[Version]) -> Finding:
        target = max((each for each in self._lines if allows(releases, each)), default=None)
        if target not in refusing:
            return move
        if not (working := sorted(self._having - refusing)):
            message = f"{move.message} There it is only an attribute, so this import fails too."
            move = move._replace(message=message)
            return move.with_more_advice(self._rewrite()) if self._importer == PROJECT else move
        message = f"{move.message} This import works in {span_text(working, self._lines)}."
        return move._replace(message=message).cured_by(move.change._replace(tf=str(working[-1])))

    def _rewrite(self) -> str:
        short = self._wanted.replace("tensorflow", "tf", 1)
        return f"Write `import tensorflow as tf`, and use {short}."

    def _move(self, running: Version, working: Sequence[Version]) -> tuple[str, Change]:
        if first := next((each for each in working if each > running), None):
            end = next((each for each in self._lines if each > first and each not in working), None)
            return "tensorflow-too-old", Change(tf=f">={first},<{end}" if end else f">={first}")
        change = Change(tf=str(working[-1]))
        if working[-1].major < running.major:
            return "tf1-code-on-tf2", change
        return "keras-3" if "keras" in self._module else "tensorflow-too-new", change


def _wanted(lacking: LackingName, raised: Raised) -> str:
    """The line of source may name more than the error does."""
    written = next(imported_names(raised.last_frame.source if raised.last_frame else ""), "")
    return written if written.startswith(f"{lacking.name}.") else lacking.name


def _importer(raised: Raised) -> str:
    """In some releases, TensorFlow's own lazy loader stands between it and the error."""
    owners = (frame.owner for frame in reversed(raised.frames))
    return next((each for each in owners if each not in (PYTHON, "tensorflow")), PROJECT)
