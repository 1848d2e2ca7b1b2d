"""pip's requirements files, and the table that `pip list` prints."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from tfenv.base.errors import quote
from tfenv.importer.model import Entry, Kind, Reading, malformed
from tfenv.importer.pip_lines import add_requirement, plain

_OPTION = re.compile(r"(--[\w-]+|-[A-Za-z])[\s=]*(.*)")
_SHORT = {"-r": "--requirement", "-c": "--constraint", "-e": "--editable", "-i": "--index-url"}
_PLACES: dict[str, Kind] = {
    "--index-url": "index",
    "--extra-index-url": "index",
    "--find-links": "links",
    "-f": "links",
}
_INSTALLER_OPTIONS = re.compile(
    r"--(no-index|pre|prefer-binary|only-binary|no-binary|require-hashes|trusted-host|use-feature"
    r"|no-deps|upgrade|user|quiet|no-cache-dir|(install|global)-option|config-settings)|-[uq]"
)
_COMMAND = re.compile(r"[!%]?(python3? -m )?pip3? install ", re.IGNORECASE)


class RequirementsReader:
    def __init__(self, reading: Reading, group: str | None = None) -> None:
        self._reading, self._group = reading, group
        self._open: list[Path] = []
        self._done: set[tuple[Path, Kind]] = set()

    def read_file(self, path: Path, kind: Kind = "pip", text: str | None = None) -> None:
        real = Path(os.path.realpath(path))
        if (real, kind) in self._done:
            return
        text = self._reading.open(path) if text is None else text
        self._open.append(real)
        self.read_lines(joined_lines(text), path, kind)
        self._open.pop()
        self._done.add((real, kind))

    def read_lines(self, lines: Iterable[tuple[int, str]], path: Path, kind: Kind = "pip") -> None:
        file = self._reading.shown(path)
        for number, raw in lines:
            # A # inside an address belongs to it.
            line = plain(raw)
            line = re.sub(r"(^|\s)#.*" if "/" in line else r"#.*", "", line).strip()
            if not line or re.fullmatch(r"(?i)package version.*|[- ]{4,}", line):
                continue
            origin = f"{file}:{number}"
            if command := _COMMAND.match(line):
                self._reading.report(origin, line, "read as the packages that it installs")
                words = r"""-[rceif] \S+|--\S*(?:url|host|links) \S+|"[^"]*"|'[^']*'|\S+"""
                parts = [word.strip("\"'") for word in re.findall(words, line[command.end() :])]
            elif "/" in line and line.startswith("-") and not line.lower().startswith("-e"):
                parts = re.split(r" (?=--?[a-z])", line)
            else:
                parts = [line]
            for part in parts:
                self._read_line(part, origin, path, kind)

    def _read_line(self, line: str, origin: str, path: Path, kind: Kind) -> None:
        reading = self._reading
        add = partial(add_requirement, reading, kind=kind, group=self._group)
        if not (option := _OPTION.fullmatch(line)):
            text, *options = re.split(r" (?=--?[A-Za-z])", line)
            hashes = re.findall(r"(?i)--hash[= ]sha256:(\w+)", line)
            add(text, origin, path.parent, hashes=tuple(digest.lower() for digest in hashes))
            for other in (other for other in options if not other.lower().startswith("--hash")):
                self._read_line(other, origin, path, kind)
            return
        name, value = _SHORT.get(option[1].lower(), option[1].lower()), option[2].strip("\"'")
        if name in ("--requirement", "--constraint"):
            self._include(value, origin, path, kind if name == "--requirement" else "constraint")
        elif name == "--editable":
            is_plain_folder = re.fullmatch(r"\w[\w-]*(\[.*\])?", value)
            text = f"./{value}" if is_plain_folder else value
            add(text, origin, path.parent)
        elif name in _PLACES:
            value = re.sub("^file:(?!/)", "", value)
            if "://" not in value:
                value = os.path.relpath(path.parent / value, reading.root).replace(os.sep, "/")
            reading.add(Entry(_PLACES[name], value, origin))
        elif _INSTALLER_OPTIONS.fullmatch(name):
            reading.report(origin, line, "an option of pip's, which tfenv does not use")
        else:
            malformed(origin, f"{quote(option[1])} is not an option of a requirements file")

    def _include(self, value: str, origin: str, path: Path, kind: Kind) -> None:
        if value.startswith("file:"):
            value = unquote(re.sub("^file:(//(localhost)?(?=/))?", "", value))
        if "://" in value:
            hint = "Save it beside this file, and include it by its name."
            malformed(origin, f"{quote(value)} is an address, and tfenv reads only files", hint)
        included = path.parent / value.replace("\\", "/")
        if not os.path.isfile(included):
            malformed(origin, f"it includes {quote(value)}, and there is no such file")
        if (real := Path(os.path.realpath(included))) in self._open:
            chain = [*self._open[self._open.index(real) :], real]
            names = " -> ".join(self._reading.shown(each) for each in chain)
            malformed(origin, f"the includes form a cycle: {names}")
        self.read_file(included, kind)


def joined_lines(text: str) -> Iterator[tuple[int, str]]:
    """Lines with their continuations, numbered by the first."""
    pending: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], start=1):
        line = line.rstrip()
        if line.endswith("\\") and not line.lstrip().startswith("#"):
            pending.append(line[:-1])
        else:
            yield number - len(pending), " ".join([*pending, line])
            pending = []
