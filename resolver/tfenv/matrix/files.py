"""The matrix's files, and the parsers that all of them share."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from packaging.version import Version

from tfenv.base.tables import Table, one_of, read_shipped_toml, read_toml
from tfenv.matrix.model import Citation, Evidence
from tfenv.matrix.spans import Spans

FORMAT = 1
_HOW_KNOWN = ("measured", "read", "inferred", "derived", "unconfirmed")

version = cache(Version)


class MatrixFiles:
    """Opens a matrix folder's files, and checks that each was read to its last key.

    An overlay is a single file that holds the tables of any of them, and adds to the
    ``sources`` and ``pythons`` that are known already.
    """

    def __init__(
        self, path: Path, sources: Mapping[str, str] | None = None, pythons: Sequence[Version] = ()
    ) -> None:
        self._path = path
        self._is_overlay = sources is not None
        self._opened: dict[Path, Table] = {}
        self.main = self.open("matrix.toml")
        self.main.require_format(FORMAT)
        self.sources = {**(sources or {}), **self.main.texts("sources")}
        self._source = one_of(self.sources, "source")
        self.pythons = tuple(sorted({*pythons, *self.main.each("pythons", version)}))
        self.python_span = cache(Spans(self.pythons, "Python"))

    def open(self, name: str) -> Table:
        path = self._path if self._is_overlay else self._path / name
        if path not in self._opened:
            self._opened[path] = read_toml(path) if self._is_overlay else read_shipped_toml(path)
        return self._opened[path]

    def evidence(self, fact: Table) -> Evidence:
        table = fact.table("evidence")
        citations = tuple(
            Citation(how, source) for how in _HOW_KNOWN for source in table.each(how, self._source)
        )
        if not citations:
            fact.fail("evidence", f"needs one of {', '.join(_HOW_KNOWN)}")
        return citations

    def finish(self) -> None:
        for table in self._opened.values():
            table.finish()
