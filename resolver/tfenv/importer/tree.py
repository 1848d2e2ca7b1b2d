"""Finding the files of a project, and telling its main code from what lies beside it."""

import os
import re
from collections import deque
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tfenv.importer.model import Reading

MOST_NAMES = 200_000
TOO_LARGE = "too large, so only part was read"
_NOT_OWN_CODE = {"site-packages", "dist-packages", "node_modules", "__pycache__", "build"}
_CODE = (".py", ".ipynb")
_COMPILED = (".pyx", ".so", ".pyd", ".proto")
_ASIDE_FOLDER = re.compile(
    r"(.*[-_])?(examples?|tests?|testing|docs?|benchmarks?|demos?|samples?|tutorials?|notebooks?"
    r"|scripts?|tools?|experiments?|contrib(uted)?|legacy|old|deprecated|archived?|tmp|extras"
    r"|third.party|vendor|misc|sandbox|playground|docker|conda)",
    re.IGNORECASE,
)
_ASIDE_FILE = re.compile(r"test_.*|.*_test\.py|conftest\.py|.*(_old|_legacy)\.py|(old|legacy)_.*")
_NOT_RUN = ("setup.py", "versioneer.py", "conf.py", "noxfile.py")


class Tree(NamedTuple):
    """``code`` and ``cuda`` are paths from ``folder`` with /, the shallowest first.

    ``modules`` gives, for each name that an import could mean, the folders that hold it.
    """

    folder: Path
    code: list[str]
    cuda: list[str]
    modules: dict[str, set[str]]
    packages: set[str]

    def holds(self, module: str, file: str, is_well_known: bool, searched: Collection[str]) -> bool:
        """Whether ``import module`` in that file means the project's own.

        Scripts change sys.path in many ways, so any file of that name counts, unless the name
        is also that of a well-known package. Then its folder must be a usual one, or be among those
        that the file makes Python search, whose last names are ``searched``.
        """
        homes = self.modules.get(module)
        if not homes or not is_well_known:
            return bool(homes)
        if any(home.rpartition("/")[2] in searched for home in homes - self.packages):
            return True
        here, _, name = file.rpartition("/")
        beside = {here} if here not in self.packages and name != f"{module}.py" else set()
        return not homes.isdisjoint({"", "src", *beside}) and file != f"{module}.py"


def find_files(reading: Reading, place: Path) -> Tree:
    """Environments, hidden folders and links are passed over."""
    if not place.is_dir():
        beside = {path.stem: {""} for path in place.parent.glob("*.py")}
        return Tree(place.parent, [place.name], [], beside, set())
    tree, folders, count = Tree(place, [], [], {}, set()), deque([""]), 0
    while folders and count <= MOST_NAMES:
        folder = folders.popleft()
        entries = _entries(place / folder)
        count += len(entries)
        for entry in entries:
            path = f"{folder}/{entry.name}".lstrip("/")
            if entry.is_dir(follow_symlinks=False):
                folders.extend([] if entry.name in _NOT_OWN_CODE else [path])
            elif entry.is_file(follow_symlinks=False):
                _add_file(tree, folder, entry.name, path)
    if folders:
        reading.report(reading.shown(place), "the code", TOO_LARGE)
    return tree


def lies_aside(file: str, imported: set[str]) -> bool:
    """Whether it is an example, a test or the like. ``imported`` names what the main code uses."""
    folder, _, name = file.rpartition("/")
    if _ASIDE_FILE.fullmatch(name) and name.removesuffix(".py") not in imported:
        return True
    return not imported.issuperset(_aside_parts(folder))


@cache
def _aside_parts(folder: str) -> list[str]:
    return list(filter(_ASIDE_FOLDER.fullmatch, folder.split("/")))


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return []
    if any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
        return []
    return [entry for entry in entries if not entry.name.startswith(".")]


def _add_file(tree: Tree, folder: str, name: str, path: str) -> None:
    if name.endswith((".cu", ".cu.cc")):
        tree.cuda.append(path)
    if name.endswith(_CODE) and name not in _NOT_RUN:
        tree.code.append(path)
    if name == "__init__.py":
        tree.packages.add(folder)
    if name.endswith((".py", *_COMPILED)):
        stem = name.partition(".")[0]
        tree.modules.setdefault(f"{stem}_pb2" if name.endswith(".proto") else stem, set()).add(
            folder
        )
        while folder:
            folder, _, inner = folder.rpartition("/")
            tree.modules.setdefault(inner, set()).add(folder)
