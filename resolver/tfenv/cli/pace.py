"""The speed of the downloads, and the time that they still need."""

import time
from collections import deque
from collections.abc import Callable

from tfenv.base.values import size_text

_SECONDS_REMEMBERED = 10


class Pace:
    """``waiting`` is the size of the downloads that have not begun."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self.waiting = clock, 0
        self._transfers: dict[str, tuple[int, int]] = {}
        self._moved, self._samples = 0, deque[tuple[float, int]]()

    def note(self, label: str, done: int, total: int) -> None:
        # What an earlier run had fetched is not speed.
        self._moved += max(done - self._transfers.get(label, (done, 0))[0], 0)
        self._transfers[label] = done, total
        self._samples.append((now := self._clock(), self._moved))
        while len(self._samples) > 2 and self._samples[1][0] < now - _SECONDS_REMEMBERED:
            self._samples.popleft()

    def amount(self) -> str:
        done, total = self._sums()
        return f"{size_text(done / 1e6)} of {size_text(total / 1e6)}"

    def speed(self) -> str:
        """With the time left. Empty until there is something to measure."""
        (start, before), (end, after) = self._samples[0], self._samples[-1]
        if end - start < 1 or after == before:
            return ""
        (done, total), rate = self._sums(), (after - before) / (end - start)
        seconds = (total - done) / rate
        left = f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
        return f"{rate / 1e6:.{1 if rate >= 1e6 else 2}f} MB/s, about {left} left"

    def _sums(self) -> tuple[int, int]:
        transfers = list(self._transfers.values())
        return sum(done for done, _ in transfers), sum(n for _, n in transfers) + self.waiting
