"""Joining the walks of a package's releases into one file.

The first line is JSON: the package, its module, the day of each release, and `walked`, which maps
the first version that each walk stands for to the version that was walked. Bit N of a set of
releases is the Nth of these. Each further line has a module or a class, a tab, and JSON: the
releases in which it was listed, its names grouped by the releases that have them, and for each
function the keyword arguments that only some of its releases have.
"""

import gzip
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence

from tfenv.matrix.names import ANY_ARGUMENT, CALLED
from tools.names.samples import Published, Sample
from tools.names.subjects import Subject


class _Namespace:
    def __init__(self) -> None:
        self.listed = 0
        self.names: dict[str, int] = defaultdict(int)
        self.arguments: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))

    def add(self, bit: int, names: dict[str, list[str] | None]) -> None:
        self.listed |= bit
        for name, arguments in names.items():
            self.names[name] |= bit
            for argument in () if arguments is None else (CALLED, *arguments):
                self.arguments[name][argument] |= bit

    def content(self) -> list[object]:
        groups = defaultdict(list)
        for name, releases in sorted(self.names.items()):
            groups[releases].append(name)
        changing = {name: kept for name in sorted(self.arguments) if (kept := self._changing(name))}
        return [self.listed, [[bits, " ".join(names)] for bits, names in groups.items()], changing]

    def _changing(self, name: str) -> dict[str, int]:
        arguments, present = dict(self.arguments[name]), self.names[name]
        any_keyword = arguments.pop(ANY_ARGUMENT, 0)
        kept = {
            argument: releases
            for argument, releases in sorted(arguments.items())
            if releases | (0 if argument == CALLED else any_keyword) != present
        }
        return {**kept, ANY_ARGUMENT: any_keyword} if kept and any_keyword else kept


def render_table(
    subject: Subject, published: Sequence[Published], samples: Iterable[Sample]
) -> bytes:
    namespaces: dict[str, _Namespace] = defaultdict(_Namespace)
    walked = {}
    for number, sample in enumerate(samples):
        walked[sample.first] = sample.walked
        for path, names in sample.names.items():
            namespaces[path].add(1 << number, names)
    header = {
        "package": subject.package,
        "module": subject.module,
        "published": {str(each.version): each.day for each in published},
        "walked": walked,
    }
    lines = [json.dumps(header)]
    for path in sorted(namespaces):
        lines.append(f"{path}\t{json.dumps(namespaces[path].content(), separators=(',', ':'))}")
    return gzip.compress("\n".join(lines).encode(), mtime=0)
