"""uv draws bytes on a terminal, and elsewhere only says when a large file starts and ends."""

import re
from collections.abc import Callable, Sequence

from tfenv.base.packages import PipPackage
from tfenv.base.progress import Progress

_UNITS = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
_SIZE = r"([\d.]+) ?([KMG]iB|B)"
_DOWNLOAD_BAR = re.compile(rf"(\w[\w.-]*) +-{{5,}} +{_SIZE}/{_SIZE}")
_DOWNLOAD_LINE = re.compile(r"\s*Download(ing|ed) ([\w.-]+)( \(.*\))?")
_COUNTER = re.compile(r"Preparing packages\.\.\. \((\d+)/(\d+)\)")
_ANIMATION = re.compile(r"\[\d+/\d+\]|^[\u2800-\u28ff]")


def progress_reader(packages: Sequence[PipPackage], progress: Progress) -> Callable[[str], bool]:
    """A function that reports a line's progress, and says whether the line was only that."""
    sizes = {package.name: package.size or 0 for package in packages}
    drawn: dict[str, int] = {}

    def report(line: str) -> bool:
        # Bars are padded to the terminal's width, so one line holds all that are on the screen.
        bars, counter = list(_DOWNLOAD_BAR.finditer(line)), _COUNTER.search(line)
        for bar in bars:
            done, total = (int(float(bar[n]) * _UNITS[bar[n + 1]]) for n in (2, 4))
            progress.transfer(bar[1], done, total)
            drawn[bar[1]] = total
        if counter:
            # A finished file's bar goes away without reaching its end.
            for name in drawn.keys() - {bar[1] for bar in bars}:
                progress.transfer(name, drawn[name], drawn.pop(name))
            progress.count("wheels", int(counter[1]), int(counter[2]))
        if said := _DOWNLOAD_LINE.fullmatch(line):
            size = sizes.get(said[2], 0)
            progress.transfer(said[2], size if said[1] == "ed" else 0, size)
        return bool(bars or counter or said or _ANIMATION.search(line))

    return report
