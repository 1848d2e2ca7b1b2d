"""One script or notebook, as text without its comments and strings.

Code is matched and not parsed. Much of it is Python 2 or has a notebook's magics, and parsing a
large repository would take many seconds.
"""

import json
import os
import re
from bisect import bisect_right
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tfenv.base.textfiles import LARGEST_NOTEBOOK, MEBIBYTE, is_notebook

_LARGEST_SCRIPT = MEBIBYTE
_LONGEST_LINE = 200
_TEXT_OR_COMMENT = re.compile(
    r'(#.*|"""[^"]*(?:"(?!"")[^"]*)*(?:"""|\Z)'
    r"|'''[^']*(?:'(?!'')[^']*)*(?:'''|\Z)"
    r"""|"[^"\n]*(?:(?<=\\)\n[^"\n]*)*"?|'[^'\n]*(?:(?<=\\)\n[^'\n]*)*'?"""
    r"|\0)"  # With one more first character, `re` searches by a table, which is faster.
)
_ESCAPE = re.compile(r"""\\[\\"']""")
_MAGIC = re.compile(r"(?m)^[ \t]*[!%](?:.*\\\n)*.*")
# The start of code that is written to cope with what is or is not installed.
# Each pattern begins with plain text, which is searched much faster than a choice.
_TRY = re.compile(r"try *:")
_VERSION_TEST = re.compile(
    r"if [^\n]{0,200}?(?:[vV]ersion|VERSION|hasattr|in dir\(|TYPE_CHECKING|PY[23]|platform"
    r"|(?:IS|is|HAS|has|USE|use)_(?:tf|TF|keras|KERAS)|(?:tf|TF)_?[vV]?[12]|_available|_major"
    r"|[bB]ackend|BACKEND)"
)
_CATCHES = re.compile(r"except *(?::|[^\n]*(?:Import|Attribute|ModuleNotFound|Exception|Type))")
_SEARCHED_FOLDER = re.compile(
    r"""sys\.path\.(?:append|insert)\([^\n#]{0,200}['"/\\]([\w-]{1,80})/?['"]"""
)
_PYTHON_2 = tuple(
    map(
        re.compile,
        (r'print +[\w">]', r"except +[\w.]+ *, *\w+ *:", r'exec +"', r'raise +\w+ *, *"'),
    )
)


class Command(NamedTuple):
    """A line that a shell would run, or a notebook's magic."""

    text: str
    origin: str


class Source:
    """``name`` is as it is shown. ``python`` is the version that last ran a notebook."""

    def __init__(self, path: Path | str, name: str) -> None:
        self.name, self.is_notebook = name, is_notebook(path)
        self.commands: list[Command] = []
        self.python: str | None = None
        self.is_damaged = False
        # The first line and the number of each cell.
        self._cells: list[tuple[int, int]] = []
        self.written = _text_of(path, LARGEST_NOTEBOOK if self.is_notebook else _LARGEST_SCRIPT)
        if self.is_notebook:
            self._read_notebook()
        else:
            self.text = _bare(self.written)
        if len(self.text) > _LONGEST_LINE * (self.text.count("\n") + 10):
            self.text = ""  # Data, or code that a program wrote.

    def origin(self, offset: int) -> str:
        return self.origin_of_line(self.text.count("\n", 0, offset) + 1)

    def origin_of_line(self, line: int) -> str:
        if not self._cells:
            return f"{self.name}:{line}"
        first, number = max(cell for cell in self._cells if cell[0] <= line)
        return f"{self.name}, cell {number}, line {line - first + 1}"

    def line_before(self, offset: int) -> str:
        return self.text[max(offset - _LONGEST_LINE, 0) : offset].rpartition("\n")[2]

    def is_guarded(self, offset: int) -> bool:
        return bisect_right(self.guards, offset) % 2 == 1

    def searched_folders(self) -> set[str]:
        """The last name in each path that it writes out and adds to sys.path."""
        if "sys.path" not in self.text:
            return set()
        return set(_SEARCHED_FOLDER.findall(self.written))

    def python_2_offset(self) -> int | None:
        """Of a statement that Python 3 cannot parse."""
        for found in (found for pattern in _PYTHON_2 for found in pattern.finditer(self.text)):
            before = self.line_before(found.start())
            if not before.strip() or before.rstrip().endswith(":"):
                return found.start()
        return None

    @cached_property
    def guards(self) -> list[int]:
        """The start and the end of each statement that tests a version, or catches its errors."""
        text, edges, position = self.text, [], 0
        starts = (*_TRY.finditer(text), *_VERSION_TEST.finditer(text))
        for found in sorted(starts, key=re.Match.start):
            if found.start() < position:
                continue
            before = self.line_before(found.start())
            start = found.start() - len(before)
            following = _end_of_block(len(before) - len(before.lstrip())).search(text, found.end())
            end = following.start() if following else len(text)
            is_guard = found[0].startswith("if") or _CATCHES.search(text, start, end)
            edges += [start, end] if is_guard else []
            position = end if is_guard else found.end()
        return edges

    def _read_notebook(self) -> None:
        try:
            cells = _code_cells(self.written)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            cells, self.is_damaged = {}, True
        version = re.search(
            r'"language_info"(?s:.{0,600}?)\n {2,4}"version": "(\d\.\d+)', self.written
        )
        self.python = version[1] if version else None
        line, texts = 1, []
        for number, cell in cells.items():
            self._cells.append((line, number))
            for magic in _MAGIC.finditer(cell):
                origin = self.origin_of_line(line + cell.count("\n", 0, magic.start()))
                self.commands.append(Command(magic[0].strip().replace("\\\n", " "), origin))
            texts.append(_bare(_MAGIC.sub(lambda magic: "\n" * magic[0].count("\n"), cell)))
            line += cell.count("\n") + 1
        self.text, self.written = "\n".join(texts), "\n".join(cells.values())


def _text_of(path: Path | str, largest: int) -> str:
    """Names are ASCII, so only the width of a character matters, and not the code page."""
    try:
        with open(path, "rb", buffering=0) as file:
            raw = file.readall() if os.fstat(file.fileno()).st_size <= largest else b""
    except OSError:
        return ""
    text = raw.decode(json.detect_encoding(raw), "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _code_cells(text: str) -> dict[int, str]:
    notebook: Any = json.loads(text)
    cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
    return {
        number: "".join(cell.get("source") or cell.get("input") or "")
        for number, cell in enumerate(cells, start=1)
        if cell["cell_type"] == "code"
    }


def _bare(source: str) -> str:
    """Each string becomes an empty one. Every line keeps its number."""
    # With the escapes gone, a string ends at its next quote, which is quick to find.
    parts = _TEXT_OR_COMMENT.split(_ESCAPE.sub(" ", source) if "\\" in source else source)
    parts[1::2] = ["" if text[0] == "#" else '""' + "\n" * text.count("\n") for text in parts[1::2]]
    return "".join(parts)


@cache
def _end_of_block(indent: int) -> re.Pattern[str]:
    return re.compile(rf"\n[ \t]{{0,{indent}}}(?!except|else|elif|finally)[\w@]")
