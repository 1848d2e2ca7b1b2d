"""Which files tfenv fetches itself.

The engines unpack as they download, which is quickest on a good line, and start a file again when
the line drops. So tfenv fetches the large files itself, until the line has shown that it is good.
"""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from filelock import FileLock

from tfenv.base.errors import OperationFailed
from tfenv.base.progress import Progress
from tfenv.install.preflight import require_room_for
from tfenv.sources.network import Web

LARGE_BYTES = 40_000_000
# After an engine has lost the line, tfenv takes these too.
SMALL_BYTES = 1_000_000
_SAMPLE_BYTES = 100_000_000
_GOOD_BYTES_A_SECOND = 30e6


class Remote(NamedTuple):
    url: str
    sha256: str
    size: int


class Line:
    """A build's threads share one, and fetch a file at a time. ``is_stopped`` ends their work."""

    def __init__(self, cache: Path) -> None:
        self._folder = cache / "downloads" / "partial"
        self._turn, self.is_stopped = Lock(), False
        self._bytes, self._best_speed, self._has_dropped = 0, 0.0, False

    @property
    def is_good(self) -> bool:
        """By its fastest file, since other steps of the build slow some downloads."""
        is_fast = self._bytes >= _SAMPLE_BYTES and self._best_speed >= _GOOD_BYTES_A_SECOND
        return is_fast and not self._has_dropped

    def with_second_try(self, install: Callable[[int], None]) -> None:
        """``install`` is given the size from which it should fetch files through this line."""
        try:
            install(LARGE_BYTES)
        except _Unfetched:
            raise
        except OperationFailed as error:
            if error.code != "network" or self.is_stopped:
                raise
            self._has_dropped = True
            install(SMALL_BYTES)

    def fetched(
        self, files: Mapping[str, Remote], web: Web, progress: Progress
    ) -> Iterator[tuple[str, Path]]:
        """Each by its name, the smallest first, while the line is not known to be good.

        The caller moves or deletes each file.
        """
        if files:
            require_room_for([each.size for each in files.values()], self._folder)
        waiting = deque(sorted(files, key=lambda name: files[name].size))
        while waiting:
            arrived: dict[str, Path] = {}
            # One turn lasts until the line can be judged. Otherwise another thread would
            # start on a far larger file, which a good line leaves to the engine.
            with self._turn:
                while waiting and (not arrived or self._bytes < _SAMPLE_BYTES):
                    name = waiting.popleft()
                    path = self._folder / files[name].sha256[:16] / name
                    if not self.is_good or _is_begun(path):
                        self._fetch(files[name], path, web, _Watched(progress, self, files, name))
                        arrived[name] = path
            yield from arrived.items()

    def _fetch(self, remote: Remote, path: Path, web: Web, progress: Progress) -> None:
        try:
            with _alone_with(path):
                was_begun, started = _is_begun(path), time.perf_counter()
                web.download(remote.url, path, remote.sha256, progress, remote.size)
        except OperationFailed as error:
            raise _Unfetched(error.code, error.message, error.hints) from None
        self._bytes += remote.size
        if not was_begun:  # The rest of a file comes quickly on any line.
            self._best_speed = max(self._best_speed, remote.size / (time.perf_counter() - started))
        self._has_dropped |= web.was_dropped


class _Unfetched(OperationFailed):
    """tfenv's own download has failed, so a second try would do the same."""


class _Watched(Progress):
    """Shows the files that are still to come too, so that the time left counts them."""

    def __init__(self, shown: Progress, line: Line, files: Mapping[str, Remote], name: str) -> None:
        self._shown, self._line = shown, line
        self._to_come = sum(each.size for each in files.values() if each.size > files[name].size)

    def transfer(self, label: str, done: int, total: int) -> None:
        if self._line.is_stopped:
            raise OperationFailed("interrupted", "Another step of the build has failed.")
        self._shown.to_come(self._to_come if done < total else 0)
        self._shown.transfer(label, done, total)


def _is_begun(path: Path) -> bool:
    return any(path.parent.glob(f"{path.name}*"))


@contextmanager
def _alone_with(path: Path) -> Iterator[None]:
    """Another tfenv may want the same file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent / ".lock"):
        yield
