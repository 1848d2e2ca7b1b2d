"""Looking through a project's code for what tells its age.

It is matched as text, since much of it is Python 2 or has a notebook's magics, and would not parse.
"""

import json
import os
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tfenv.base.textfiles import MEBIBYTE, decode
from tfenv.importer.knowledge import Knowledge
from tfenv.importer.model import ApiUse, Reading

MOST_NAMES = 200_000
MOST_MATCHED_BYTES = 12 * MEBIBYTE
_LARGEST = {".py": MEBIBYTE, ".ipynb": 32 * MEBIBYTE}
_NOT_OWN_CODE = {"site-packages", "dist-packages", "node_modules", "__pycache__", "build"}
_TEXT_OR_COMMENT = re.compile(
    r'#.*|"""(?s:.*?)(?:"""|\Z)|\'\'\'(?s:.*?)(?:\'\'\'|\Z)'
    r"""|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?"""
)
_IMPORT = re.compile(
    r"(?m)(?:^|[;:])[ \t]*(?:from +([\w.]+) +)?"
    r"import[ \t]*(\([^()]*\)|(?<=[ \t])(?:[^\n;\\]|\\\n)+)"
)
_FRAMEWORKS = ("tensorflow", "keras", "tf_keras")


class Code(NamedTuple):
    """``imports`` gives the first place of each module that the project does not hold itself."""

    signs: tuple[ApiUse, ...]
    imports: dict[str, str]


def scan_code(reading: Reading, place: Path, knowledge: Knowledge, every_import: bool) -> Code:
    signs: dict[str, ApiUse] = {}
    imports: dict[str, str] = {}
    own: set[str] = set()
    budget, known = MOST_MATCHED_BYTES, knowledge.signs
    telling = ["import"] if every_import else [*_FRAMEWORKS, *knowledge.undeclared]
    words = [word.encode() for word in (*telling, "\0")]  # UTF-16 has zeros.
    for path in _code_files(reading, place, own):
        raw = _content(path)
        if not any(word in raw for word in words) or os.path.basename(path) == "setup.py":
            continue
        text, cells = _source(path, decode(raw))
        budget -= len(text) + 500
        if budget < 0:
            reading.report(reading.shown(place), "the code", "too large, so only part was read")
            break
        for used, offset in _uses(text):
            sign = next((each for each in _prefixes(used) if each in known), None)
            module = used.partition(".")[0]
            if module not in imports or (sign and sign not in signs):
                origin = _origin(reading.shown(Path(path)), text, offset, cells)
                imports.setdefault(module, origin)
                if sign:
                    signs.setdefault(sign, ApiUse(sign, known[sign], origin))
    oldest_first = sorted(signs.values(), key=lambda sign: (sign.last is None, sign.last))
    return Code(tuple(oldest_first), {m: at for m, at in imports.items() if m not in own})


def _code_files(reading: Reading, place: Path, own: set[str]) -> Iterator[str]:
    """The shallowest first. Environments, hidden folders and links are passed over."""
    if not place.is_dir():
        yield str(place)
        return
    folders, count = deque([str(place)]), 0
    while folders and count <= MOST_NAMES:
        folder = folders.popleft()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            continue
        if any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
            continue
        count += len(entries)
        for entry in (entry for entry in entries if not entry.name.startswith(".")):
            if entry.is_dir(follow_symlinks=False):
                folders.extend([] if entry.name in _NOT_OWN_CODE else [entry.path])
            elif entry.name.endswith((".py", ".ipynb")) and entry.is_file(follow_symlinks=False):
                is_package = entry.name == "__init__.py"
                own.add(os.path.basename(folder) if is_package else entry.name.removesuffix(".py"))
                yield entry.path
    if folders:
        reading.report(reading.shown(place), "the code", "too large, so only part was read")


def _content(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            largest = _LARGEST[os.path.splitext(path)[1].lower()]
            is_small = os.fstat(file.fileno()).st_size <= largest
            return file.readall() if is_small else b""
    except OSError:
        return b""


def _source(path: str, text: str) -> tuple[str, list[tuple[int, int]]]:
    """Without comments and strings. For a notebook, also each cell's first line and number."""
    if not path.lower().endswith(".ipynb"):
        return _bare(text), []
    sources, cells, line = [], [], 1
    try:
        notebook = json.loads(text)
        listed = notebook.get("cells") or notebook["worksheets"][0]["cells"]
        for number, cell in enumerate(listed, start=1):
            if cell["cell_type"] == "code":
                sources.append(_bare("".join(cell.get("source") or cell.get("input") or "")))
                cells.append((line, number))
                line += sources[-1].count("\n") + 1
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return "", []
    return "\n".join(sources), cells


def _bare(source: str) -> str:
    return _TEXT_OR_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), source)


def _uses(text: str) -> Iterator[tuple[str, int]]:
    """Each import, and each dotted name from TensorFlow or Keras, in full, with its offset."""
    aliases: dict[str, set[str]] = {}
    imported = []
    for found in _IMPORT.finditer(text):
        for name, alias in re.findall(r"([\w.*]+)(?:\s+as\s+(\w+))?", found[2]):
            path, first = f"{found[1]}.{name}" if found[1] else name, name.partition(".")[0]
            imported.append((path, found.start(2)))
            meaning = path if alias or found[1] else first
            aliases.setdefault(alias or first, set()).add(meaning)
    # Code that asks for the version, or goes through compat.v1, is written for both ages.
    adapts = re.search(
        r"(if|=) [^\n]{0,40}(tf|tensorflow|keras)\.__version__|= *tf\.compat\.v1\s", text
    )
    yield from ((path.partition(".")[0] if adapts else path, at) for path, at in imported)
    if magic := re.search(r"(?m)^%tensorflow_version +1", text):
        yield "%tensorflow_version", magic.start()
    for alias, meanings in aliases.items():
        meaning = min(meanings)
        if len(meanings) == 1 and meaning.partition(".")[0] in _FRAMEWORKS and not adapts:
            for use in re.finditer(rf"{re.escape(alias)}((?:\.\w+)+)", text):
                if not re.match(r"[\w.]", text[max(use.start() - 1, 0) : use.start()]):
                    yield meaning + use[1], use.start()


def _prefixes(path: str) -> Iterator[str]:
    parts = path.split(".")[:6]
    return (".".join(parts[:length]) for length in range(len(parts), 0, -1))


def _origin(file: str, text: str, offset: int, cells: list[tuple[int, int]]) -> str:
    line = text.count("\n", 0, offset) + 1
    if not cells:
        return f"{file}:{line}"
    first, number = max(cell for cell in cells if cell[0] <= line)
    return f"{file}, cell {number}, line {line - first + 1}"
