"""Choosing which of a project's files to read, and the reader for each."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from tfenv.base.errors import BadInput
from tfenv.base.requirements import package_name
from tfenv.base.textfiles import MEBIBYTE, read_text
from tfenv.base.values import either
from tfenv.importer import conda_files
from tfenv.importer.environment import read_environment
from tfenv.importer.lock_files import LARGEST_LOCK, MANIFESTS, read_lock_file
from tfenv.importer.model import Entry, Reading
from tfenv.importer.notes import notes_in, reader_for
from tfenv.importer.pip_lines import PROJECT_FILES
from tfenv.importer.requirements_txt import RequirementsReader
from tfenv.importer.setup_files import COMPUTED, SetupPyReader, read_egg_requires, read_setup_cfg
from tfenv.importer.toml_files import TomlReader
from tfenv.prefix.prefix import Prefix

# Where a folder usually states its needs. All that are there are read.
_USUAL = re.compile(
    r"environment\.ya?ml|requirements?\.txt(\.txt)?|(pyproject|pixi)\.toml|pipfile|setup\.(cfg|py)"
)
# Read only where the usual ones do not name TensorFlow.
_VARIANT = re.compile(r".*(requirements?|reqs).*\.(txt|in)|.*(env|conda).*\.ya?ml")
_NAMES_TENSORFLOW = re.compile(r"(?im)^[ \t-]*[\"']?tensorflow([-_](gpu|cpu))?\b(?![-_])")
# A key, an entry of a list, or a bracket at the start. Without any, the file only lists packages.
_OF_YAML = re.compile(r"(?m)^[^#\n]*?[:\uff1a](?:\s|$)|^[ \t]*(?:-\s|[\[{])")
_TOML_TABLE = re.compile(r"(?im)^[ \t]*\[(project|tool\.[\w.-]+|dependency-groups|packages)\]")


class Place(NamedTuple):
    """``code`` is the file or folder whose code tells more. ``notes`` are read after it."""

    base: Path
    code: Path
    notes: tuple[Path, ...]


def read_source(reading: Reading, path: Path, has_tensorflow: Callable[[], bool]) -> Place | None:
    """Reads the lists of packages. An environment has no code, and so no place."""
    if path.name.lower().startswith("python") and not re.search(r"\.[a-df-z]", path.suffix):
        path = next((home for home in path.parents[:2] if Prefix(home).is_environment), path)
    if not os.path.exists(path):
        raise BadInput("unreadable-file", f"--from: there is no {path}.")
    if Prefix(path).is_environment:
        read_environment(reading, Prefix(path))
        return None
    reading.base = path if path.is_dir() else path.parent
    if path.is_dir():
        _read_folder(reading, path, has_tensorflow)
        return Place(path, path, tuple(notes_in(path)))
    if path.suffix.lower() in (".py", ".ipynb") and path.name.lower() != "setup.py":
        return Place(path.parent, path, ())
    if path.is_file() and not read_text(path, _limit(path)).strip():
        raise BadInput("nothing-to-read", f"{path} is empty.")
    if reader_for(path):
        return Place(path.parent, path.parent, (path,))
    read_file(reading, path)
    return Place(path.parent, path.parent, ())


def read_editable(reading: Reading) -> list[str]:
    """Reads what folders that are to be installed require. Returns the extras asked of them."""
    extras = []
    while reading.editable:
        folder, asked = reading.editable.pop()
        extras += asked
        for path in (folder / name for name in PROJECT_FILES):
            if path.is_file():
                read_file(reading, path)
    return extras


def read_file(reading: Reading, path: Path) -> None:
    """The name decides where it is a usual one, and else the content."""
    if reading.shown(path) in reading.files:
        return
    name = path.name.lower()
    if name in MANIFESTS and (manifest := path.with_name(MANIFESTS[name])).is_file():
        read_file(reading, manifest)
    text = reading.open(path, _limit(path))
    if not text.strip():
        reading.report(reading.shown(path), "the file", "empty, as a failed export leaves it")
    elif name in MANIFESTS:
        read_lock_file(reading, path, text)
    elif name == "setup.py":
        SetupPyReader(reading, path, text).read()
        if any(change.reason == COMPUTED for change in reading.changes):
            for computed in sorted(path.parent.glob("*.egg-info/requires.txt"))[:1]:
                read_egg_requires(reading, computed)
    elif name.endswith(".cfg"):
        read_setup_cfg(reading, path, text)
    elif name.endswith((".toml", "pipfile")) or _TOML_TABLE.search(text):
        TomlReader(reading, path, text).read()
    elif conda_files.is_environment_file(text):
        conda_files.read_environment_file(reading, path, text)
    elif conda_files.is_conda_listing(text):
        conda_files.read_conda_listing(reading, path, text)
    elif name.endswith((".yml", ".yaml")) and _OF_YAML.search(text):
        conda_files.read_environment_file(reading, path, text)
    else:
        RequirementsReader(reading).read_file(path, text=text)


def _read_folder(reading: Reading, folder: Path, has_tensorflow: Callable[[], bool]) -> None:
    files = sorted(path for path in folder.iterdir() if path.is_file())
    usual = [path for path in files if _USUAL.fullmatch(path.name.lower())]
    variants = [p for p in files if _VARIANT.fullmatch(p.name.lower()) and p not in usual]
    variants += sorted(folder.glob("requirements/*.txt"))
    for path in usual:
        before = _amount_read(reading)
        is_new = reading.shown(path) not in reading.files
        _read_one_of(reading, path, usual)
        if is_new and before == _amount_read(reading):
            reading.files.remove(reading.shown(path))
    if not has_tensorflow():
        telling = [path for path in variants if _NAMES_TENSORFLOW.search(read_text(path))]
        for path in sorted(telling or ([] if reading.entries else variants), key=_rank)[:1]:
            if telling and is_for_development(path.name) and path.suffix == ".txt":
                RequirementsReader(reading, package_name(path.stem)).read_file(path)
            else:
                read_file(reading, path)
    locks = [path for path in files if path.name.lower() in MANIFESTS]
    for path in locks[:1]:
        try:
            read_file(reading, path)
        except BadInput as error:
            reading.report(reading.shown(path), "the lock", f"not read: {error.message[:-1]}")
    if not reading.has_python:
        for path in (p for p in files if p.name in (".python-version", "runtime.txt")):
            if found := re.match(r"(python-)?([23]\.[0-9]+)", reading.open(path).strip()):
                reading.add(Entry("python", f"=={found[2]}.*", f"{reading.shown(path)}:1"))
    others = map(reading.shown, [*variants, *locks])
    reading.unused += [name for name in others if name not in reading.files]


def _read_one_of(reading: Reading, path: Path, lists: Sequence[Path]) -> None:
    """A broken file stops the command, since the others may not name all that it does."""
    try:
        read_file(reading, path)
    except BadInput as error:
        others = [reading.shown(other) for other in lists if other != path]
        if error.code != "malformed-file" or not others:
            raise
        hint = f"To do without it, give --from another list: {either(others, 'or')}."
        raise BadInput(error.code, error.message, [*error.hints, hint]) from None


def is_for_development(name: str) -> bool:
    """By the name of a file, an extra or a group."""
    return bool(re.search(r"dev|test|doc|lint|ci\b", name.lower()))


def _amount_read(reading: Reading) -> int:
    return sum(map(len, (reading.entries, reading.groups, reading.changes, reading.to_compile)))


def _limit(path: Path) -> int:
    return LARGEST_LOCK if path.name.lower() in MANIFESTS else MEBIBYTE


def _rank(path: Path) -> tuple[bool, bool, int]:
    name = path.name.lower()
    return is_for_development(name), not re.search("gpu|cuda", name), len(name)
