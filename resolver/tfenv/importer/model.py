"""What a project's files say, and the report of what tfenv made of it."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, NoReturn

from packaging.version import Version

from tfenv.base.credentials import without_credentials
from tfenv.base.errors import BadInput
from tfenv.base.requirements import Dependency, package_name
from tfenv.base.textfiles import MEBIBYTE, read_text

MOST_ENTRIES = 10_000
MOST_FILES = 200
Kind = Literal["pip", "conda", "constraint", "python", "index", "links", "channel"]


class Entry(NamedTuple):
    """For ``conda``, ``text`` is a conda spec without its ``build``."""

    kind: Kind
    text: str
    origin: str
    hashes: tuple[str, ...] = ()
    build: str = ""


class Adjustment(NamedTuple):
    origin: str
    entry: str
    reason: str

    def __str__(self) -> str:
        return f"{self.entry} ({self.origin}): {self.reason}."


class ApiUse(NamedTuple):
    """Code that needs TensorFlow ``last`` or older. Without ``last``, tf-keras will do."""

    path: str
    last: Version | None
    origin: str


class Gap(NamedTuple):
    """Something that a file needs, and that these ``lines`` of TensorFlow lack, or else all.

    ``serving`` are the lines that have it, also those that the project does not allow.
    """

    need: str
    origin: str
    reason: str
    lines: frozenset[Version] | None = None
    serving: frozenset[Version] = frozenset()


class Lookup(NamedTuple):
    """A name from another package, to look for in the build. An import has to succeed."""

    name: str
    origin: str
    is_import: bool
    is_main: bool


class ImportReport(NamedTuple):
    """``says_release`` is False where nothing names TensorFlow or tells its age.

    ``warnings`` pair a code with a message. ``lookups`` gives what to look for in the build,
    with ``variables`` set as the code sets them. ``layer_gaps`` gives what the TensorFlow 1 layer
    lacks, with a standalone Keras. ``last_line`` is the last on which --keras 2 reaches the code.
    """

    files: tuple[str, ...]
    unused: tuple[str, ...]
    changes: tuple[Adjustment, ...]
    signs: tuple[ApiUse, ...]
    cuda_pins: tuple[Dependency, ...]
    hashes: dict[str, Entry]
    says_release: bool
    gaps: tuple[Gap, ...] = ()
    warnings: tuple[tuple[str, str], ...] = ()
    lookups: Callable[[], list[Lookup]] = list
    variables: Mapping[str, str] = {}
    layer_gaps: Callable[[Version | None], list[Gap]] = lambda keras: []
    last_line: Version | None = None

    def gaps_on(self, line: Version) -> list[Gap]:
        """The first in each file."""
        first: dict[str, Gap] = {}
        for gap in (gap for gap in self.gaps if gap.lines is None or line in gap.lines):
            first.setdefault(file_of(gap.origin), gap)
        return list(first.values())

    def to_json(self, changes: list[Adjustment], gaps: Sequence[Gap] = ()) -> dict[str, Any]:
        return {
            "files": list(self.files),
            "unused": list(self.unused),
            "changes": [change._asdict() for change in changes],
            "code": [{"uses": sign.path, "origin": sign.origin} for sign in self.signs],
            "will_not_run": [
                {"uses": gap.need, "origin": gap.origin, "reason": gap.reason} for gap in gaps
            ],
        }


def file_of(origin: str) -> str:
    return re.sub(r"(:[0-9]+|, cell [0-9]+, line [0-9]+)$", "", origin)


@dataclass(slots=True, kw_only=True)
class Reading:
    """What the readers collect. ``base`` is the folder of the project that is being read.

    ``groups`` are extras and dependency groups. A ``snapshot`` lists all that happened to be
    installed, rather than what is needed. ``offered`` are taken only if the code imports them,
    and ``tested`` are versions that the project says it has run with. ``to_compile`` are the
    folders with an extension, each with its evidence and with what building it needs.
    """

    root: Path
    base: Path
    files: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    groups: dict[str, list[Entry]] = field(default_factory=dict)
    own_names: set[str] = field(default_factory=set)
    editable: list[tuple[Path, list[str]]] = field(default_factory=list)
    changes: list[Adjustment] = field(default_factory=list)
    snapshot: bool = False
    offered: list[Entry] = field(default_factory=list)
    tested: list[Entry] = field(default_factory=list)
    to_compile: list[tuple[Path, str, list[str]]] = field(default_factory=list)

    @property
    def has_packages(self) -> bool:
        return any(entry.kind in ("pip", "conda") for entry in self.entries)

    @property
    def has_python(self) -> bool:
        return any(e.kind == "python" or package_name(e.text) == "python" for e in self.entries)

    def scratch(self) -> "Reading":
        """An empty one for the same project."""
        return Reading(root=self.root, base=self.base, own_names=self.own_names)

    def shown(self, path: Path) -> str:
        """Never absolute, since it is committed."""
        path = Path(os.path.abspath(path))
        home = self.root if path.is_relative_to(self.root) else self.base
        name = path.relative_to(home).as_posix() if path.is_relative_to(home) else path.name
        return "".join(letter if letter.isprintable() else "?" for letter in name)

    def open(self, path: Path, limit: int = MEBIBYTE) -> str:
        if path.exists() and not path.is_file():
            raise BadInput("unreadable-file", f"{path} is not a plain file.")
        text = read_text(path, limit)
        self.files.append(self.shown(path))
        if len(self.files) > MOST_FILES:
            message = f"The project is over the limit of {MOST_FILES} files."
            raise BadInput("file-too-large", message)
        return text

    def add(self, entry: Entry, group: str | None = None) -> None:
        entries = self.entries if group is None else self.groups.setdefault(group, [])
        entries.append(entry)
        if len(entries) > MOST_ENTRIES:
            message = f"{entry.origin}: over the limit of {MOST_ENTRIES} requirements."
            raise BadInput("file-too-large", message)

    def report(self, origin: str, entry: str, reason: str) -> None:
        shown = " ".join(without_credentials(entry).split())
        self.changes.append(Adjustment(origin, shown[:200], without_credentials(reason)))


def malformed(origin: str, problem: str, *hints: str) -> NoReturn:
    raise BadInput("malformed-file", f"{origin}: {problem}.", hints)


class Lines:
    """Finds the line of a value, for parsers that give none. Values are asked for in order."""

    def __init__(self, file: str, text: str) -> None:
        self._file, self._text, self._position, self._line = file, text, 0, 1

    def origin(self, *spellings: str) -> str:
        for start in (self._position, 0):
            found = [at for word in spellings if (at := self._find(word, start)) >= 0]
            if found:
                before = self._line if start else 1
                self._line = before + self._text.count("\n", start, min(found))
                self._position = min(found) + 1
                self._line += self._text[min(found)] == "\n"
                return f"{self._file}:{self._line}"
        return self._file

    def _find(self, word: str, start: int) -> int:
        # Near the last one first, so that a spelling which is absent does not cost a whole pass.
        return self._text.find(word, start, start + 4000 if start else None)
