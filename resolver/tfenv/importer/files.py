"""Choosing which of a project's files to read, and the reader for each."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from tfenv.base.errors import BadInput
from tfenv.base.textfiles import read_text
from tfenv.importer import conda_files
from tfenv.importer.environment import read_environment
from tfenv.importer.model import Entry, Reading
from tfenv.importer.pip_lines import PROJECT_FILES
from tfenv.importer.requirements_txt import RequirementsReader
from tfenv.importer.setup_files import COMPUTED, SetupPyReader, read_egg_requires, read_setup_cfg
from tfenv.importer.toml_files import TomlReader
from tfenv.prefix.prefix import Prefix

# Where a folder usually states its needs. All that are there are read.
_USUAL = re.compile(
    r"environment\.ya?ml|requirements?\.txt(\.txt)?|pyproject\.toml|pipfile|setup\.(cfg|py)"
)
# Read only where the usual ones do not name TensorFlow.
_VARIANT = re.compile(r".*(requirements?|reqs).*\.(txt|in)|.*(env|conda).*\.ya?ml")
_LOCKS = ("pipfile.lock", "poetry.lock", "uv.lock")
_NAMES_TENSORFLOW = re.compile(r"(?im)^[ \t-]*[\"']?tensorflow([-_](gpu|cpu))?\b(?![-_])")
_TOML_TABLE = re.compile(r"(?im)^[ \t]*\[(project|tool\.[\w.-]+|dependency-groups|packages)\]")


def read_source(reading: Reading, path: Path, has_tensorflow: Callable[[], bool]) -> Path | None:
    """Returns the file or folder whose code tells more about it."""
    if path.name.lower().startswith("python") and not re.search(r"\.[a-df-z]", path.suffix):
        path = next((home for home in path.parents[:2] if Prefix(home).is_environment), path)
    if not os.path.exists(path):
        raise BadInput("unreadable-file", f"--from: there is no {path}.")
    if Prefix(path).is_environment:
        read_environment(reading, Prefix(path))
        return None
    reading.base = path if path.is_dir() else path.parent
    is_code = path.suffix.lower() in (".py", ".ipynb") and path.name.lower() != "setup.py"
    if path.is_dir():
        _read_folder(reading, path, has_tensorflow)
    elif not is_code:
        if path.is_file() and not read_text(path).strip():
            raise BadInput("nothing-to-read", f"{path} is empty.")
        read_file(reading, path)
    return path if is_code else reading.base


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
    name, text = path.name.lower(), reading.open(path)
    if not text.strip():
        reading.report(reading.shown(path), "the file", "empty, as a failed export leaves it")
    elif name in _LOCKS:
        hint = "Give the Pipfile or pyproject.toml beside it, with --as-of git for its versions."
        raise BadInput("malformed-file", f"tfenv does not read {path.name}.", [hint])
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
    elif name.endswith((".yml", ".yaml")):
        conda_files.read_environment_file(reading, path, text)
    else:
        RequirementsReader(reading).read_file(path, text=text)


def _read_folder(reading: Reading, folder: Path, has_tensorflow: Callable[[], bool]) -> None:
    files = sorted(path for path in folder.iterdir() if path.is_file())
    usual = [path for path in files if _USUAL.fullmatch(path.name.lower())]
    variants = [p for p in files if _VARIANT.fullmatch(p.name.lower()) and p not in usual]
    variants += sorted(folder.glob("requirements/*.txt"))
    for path in usual:
        before = len(reading.entries) + len(reading.groups) + len(reading.changes)
        is_new = reading.shown(path) not in reading.files
        read_file(reading, path)
        if is_new and before == len(reading.entries) + len(reading.groups) + len(reading.changes):
            reading.files.remove(reading.shown(path))
    if not has_tensorflow():
        telling = [path for path in variants if _NAMES_TENSORFLOW.search(read_text(path))]
        for path in sorted(telling or ([] if reading.entries else variants), key=_rank)[:1]:
            read_file(reading, path)
    if not any(e.kind == "python" or re.match(r"python\b(?!-)", e.text) for e in reading.entries):
        for path in (p for p in files if p.name in (".python-version", "runtime.txt")):
            if found := re.match(r"(python-)?([23]\.[0-9]+)", reading.open(path).strip()):
                reading.add(Entry("python", f"=={found[2]}.*", f"{reading.shown(path)}:1"))
    others = map(reading.shown, [*variants, *(p for p in files if p.name.lower() in _LOCKS)])
    reading.unused += [name for name in others if name not in reading.files]


def _rank(path: Path) -> tuple[bool, bool, int]:
    name = path.name.lower()
    is_aside = bool(re.search(r"dev|test|doc|lint|ci\b", name))
    return is_aside, not re.search("gpu|cuda", name), len(name)
