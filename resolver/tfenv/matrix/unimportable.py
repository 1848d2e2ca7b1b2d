"""compat_matrix/unimportable.toml: modules of TensorFlow that work only as attributes."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from tfenv.base.values import line_of
from tfenv.matrix.files import MatrixFiles
from tfenv.matrix.model import Matrix
from tfenv.matrix.names import NameTable
from tfenv.matrix.spans import Spans

_LinesByModule = Mapping[str, set[Version]]


class Unimportable(NamedTuple):
    """By module, the lines in which an import finds nothing, and those with only a bare folder."""

    absent: _LinesByModule
    empty: _LinesByModule

    def lines_without(self, module: str) -> set[Version]:
        """Those in which an import does not find it, or a module above it."""
        return _lines_along(module, self.absent)

    def lines_refusing(self, name: str) -> set[Version]:
        """Those in which no import reaches this public name."""
        return self.lines_without(name) | _lines_along(name, self.empty)


class ImportStatement(NamedTuple):
    """Of one dotted name."""

    name: str
    is_from: bool

    def __str__(self) -> str:
        module, _, last = self.name.rpartition(".")
        return f"from {module} import {last}" if self.is_from else f"import {self.name}"

    def lines_refusing(self, known: Unimportable, table: NameTable) -> set[Version]:
        if not self.is_from:
            return known.lines_without(self.name)
        module, _, last = self.name.rpartition(".")
        is_public = last == "*" or last in table.namespace(module).names
        empty = known.empty.get(module, set()) if is_public else set()
        if last.islower() and table.namespace(self.name).listed:
            # A bare folder still has the folders in it.
            empty = empty & known.lines_without(self.name)
        return known.lines_without(module) | empty


def load_unimportable(matrix: Matrix) -> Unimportable:
    return _load(matrix.folder, tuple(matrix.releases))


@cache
def _load(folder: Path, releases: tuple[Version, ...]) -> Unimportable:
    files, spans = MatrixFiles(folder), Spans(releases, "release")
    table = files.open("unimportable.toml")
    files.evidence(table)

    def by_module(kind: str) -> dict[str, set[Version]]:
        refusing = spans.by_name(table.texts(kind))
        return {name: {*map(line_of, versions)} for name, versions in refusing.items()}

    known = Unimportable(by_module("absent"), by_module("empty"))
    table.finish()
    return known


def _lines_along(name: str, table: _LinesByModule) -> set[Version]:
    above = (lines for path, lines in table.items() if f"{name}.".startswith(f"{path}."))
    return {line for lines in above for line in lines}
