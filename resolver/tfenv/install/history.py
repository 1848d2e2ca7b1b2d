"""The committed files of the build in use, and of the one before it, for rollback."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from tfenv.base.textfiles import write_atomically

Files = Mapping[str, bytes]


class History:
    """Each is a zip archive beside the builds."""

    def __init__(self, state: Path) -> None:
        self._current, self._previous = state / "files.zip", state / "files-before.zip"

    def note(self, files: Files) -> None:
        """For files that a build has just been switched to, or that are about to be replaced."""
        if files and files != (current := _read(self._current)):
            if current:
                _write(self._previous, current)
            _write(self._current, files)

    def lacks(self, files: Files) -> bool:
        """Whether one of them is in neither archive. A kill can leave a mixture of the two."""
        kept = _read(self._current), _read(self._previous)
        return any(all(each.get(name) != files[name] for each in kept) for name in files)

    def is_empty(self) -> bool:
        return not self._current.exists()

    def before(self, files: Files) -> Files:
        """What going back from these gives. If they were never built, that is the build's own."""
        current = _read(self._current)
        return current if current != files else _read(self._previous)

    def forget(self) -> None:
        for path in (self._current, self._previous):
            path.unlink(missing_ok=True)


def _read(path: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            return {Path(name).name: archive.read(name) for name in archive.namelist()}
    except (OSError, zipfile.BadZipFile):
        return {}


def _write(path: Path, files: Files) -> None:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), content)
    write_atomically(path, buffer.getvalue())
