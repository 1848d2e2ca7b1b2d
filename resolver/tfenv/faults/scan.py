"""One pass over a log, which keeps the first place of each sign and nothing else."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from tfenv.base.credentials import without_credentials
from tfenv.faults.catalogue import LONGEST_GAP, Catalogue, Sign, squeezed

# The end of one piece is read again with the next, so that no sign is lost between them.
_OVERLAP = 8000
_REACH = 2 * LONGEST_GAP + 200
_LONGEST_LINE = 400
_MOST_LIBRARIES = 12
# An anchor that keeps turning up without the rest of its sign is given up, to bound the time.
_MOST_TRIES = 3000
_EXCEPTION = re.compile(r"[\w.]*(Error|Exception|Interrupt)\b(:| +Traceback|$)")


class Hit(NamedTuple):
    line: str
    number: int
    version: str | None


@dataclass(slots=True)
class Scan:
    hits: dict[Sign, Hit] = field(default_factory=dict)
    libraries: list[str] = field(default_factory=list)
    exception: Hit | None = None


def scan(pieces: Iterable[str], catalogue: Catalogue) -> Scan:
    groups = [*catalogue.facts.values(), *(fault.signs for fault in catalogue.faults.values())]
    tries = dict.fromkeys((sign for group in groups for sign in group), _MOST_TRIES)
    missing = catalogue.faults["cuda-library-missing"].signs
    found, carried, first_number = Scan(), "", 1
    for piece in pieces:
        window = _Window(carried + piece, first_number)
        for sign in [sign for sign in tries if sign.anchor in window.flat]:
            for match in _matches(sign, window.flat, tries):
                if sign not in found.hits:
                    found.hits[sign] = window.hit(match)
                library = match.groupdict().get("library") if sign in missing else None
                if not library or len(found.libraries) >= _MOST_LIBRARIES:
                    tries[sign] = 0
                elif library not in found.libraries:
                    found.libraries.append(library)
            if not tries[sign]:
                del tries[sign]
        found.exception = window.last_exception() or found.exception
        carried = window.text[-_OVERLAP:]
        first_number += window.text.count("\n") - carried.count("\n")
    return found


def _matches(sign: Sign, flat: str, tries: dict[Sign, int]) -> Iterator[re.Match[str]]:
    pattern, at = re.compile(sign.pattern), flat.find(sign.anchor)
    while at >= 0 and tries[sign]:
        tries[sign] -= 1
        # Only around the anchor, so that the time does not depend on what lies between.
        yield from pattern.finditer(flat, max(at - _REACH, 0), at + 2 * _REACH)
        at = flat.find(sign.anchor, at + _REACH)


class _Window:
    def __init__(self, text: str, first_number: int) -> None:
        self.text, self.flat, self._first_number = text, squeezed(text), first_number
        self._lines: list[str] = []
        self._ends: list[int] = []

    def hit(self, match: re.Match[str]) -> Hit:
        if not self._lines:
            self._lines = self.text.split("\n")
            self._ends = list(accumulate(len(squeezed(line)) for line in self._lines))
        first, last = (bisect_right(self._ends, at) for at in (match.start(), match.end() - 1))
        # Where a gap spans lines, the last is the one that says what went wrong.
        first = last if last - first > 1 or ".{0," in match.re.pattern else first
        line = without_credentials(" ".join(self._lines[first : last + 1]))
        skipped = max(match.start() - (self._ends[first - 1] if first else 0) - 150, 0)
        shown = _shown(line[skipped:] if len(line) > _LONGEST_LINE else line)
        return Hit(shown, self._first_number + first, match.groupdict().get("version"))

    def last_exception(self) -> Hit | None:
        end = len(self.text)
        for _ in range(20):
            at = max(self.text.rfind(word, 0, end) for word in ("Error", "Exception"))
            if at < 0:
                break
            end = self.text.rfind("\n", 0, at) + 1
            line = self.text[end : end + 8 * _LONGEST_LINE].partition("\n")[0].strip()
            line = without_credentials(line)
            if _EXCEPTION.match(line):
                return Hit(_shown(line), self._first_number + self.text.count("\n", 0, end), None)
        return None


def _shown(line: str) -> str:
    """Without TensorFlow's time stamp and source position."""
    line = re.sub(r"^.{0,200}?\.(cc|h|cpp):[0-9]+\] ", "", line[: 2 * _LONGEST_LINE])
    line = " ".join(line.split())
    line = "".join(letter for letter in line if letter.isprintable())
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}..."
