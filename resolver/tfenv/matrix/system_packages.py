"""compat_matrix/system_packages.toml, which explains each field."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from tfenv.base.tables import Table
from tfenv.matrix.files import MatrixFiles


class SystemPackage(NamedTuple):
    name: str
    title: str
    programs: tuple[str, ...]
    libraries: tuple[str, ...]
    words: tuple[str, ...]
    is_of_unix: bool


@cache
def load_system_packages(folder: Path) -> tuple[SystemPackage, ...]:
    files = MatrixFiles(folder)
    table = files.open("system_packages.toml")
    files.evidence(table)
    packages = tuple(_read(name, row) for name, row in table.named_tables("packages").items())
    table.finish()
    return packages


def _read(name: str, row: Table) -> SystemPackage:
    def names(key: str) -> tuple[str, ...]:
        return tuple(row.optional(key, str.split) or ())

    return SystemPackage(
        name=name,
        title=row.get("title", str),
        programs=names("programs"),
        libraries=names("libraries"),
        words=names("words"),
        is_of_unix=row.flag("is_of_unix"),
    )
