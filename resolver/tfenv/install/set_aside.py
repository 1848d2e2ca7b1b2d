"""Building in a folder that --prefix chose, which may hold an earlier build."""

from itertools import count
from pathlib import Path

from tfenv.install.user_files import link_files, unlink_copies
from tfenv.prefix.prefix import Prefix, remove_empty_folders


class SetAside:
    """What --prefix held before, kept beside it while its successor is built in its place."""

    def __init__(self, prefix: Prefix) -> None:
        self._prefix = prefix
        self.previous, self._doomed = self._beside("previous"), self._beside("deleting")

    def make_room(self) -> None:
        if self._prefix.record:
            self._prefix.path.rename(self.previous)

    def restore(self) -> None:
        """Puts the earlier build back, or removes a half-built one. Also after a kill."""
        self._finish_discarding()
        if self.previous.record:
            if self._prefix.path.exists():
                added = self._prefix.contents().added
                link_files(added, self._prefix, self.previous)
                unlink_copies(added, self._prefix, self.previous)
                self.discard(self._prefix)
            self.previous.path.rename(self._prefix)
        elif not self._prefix.record or not self._prefix.record.complete:
            self._prefix.delete()

    def discard(self, build: Prefix) -> Path | None:
        """Returns the folder that keeps the user's files from it, if it had any."""
        # Renamed first, so that a half-deleted one is never put back.
        build.path.rename(self._doomed)
        return self._finish_discarding()

    def _finish_discarding(self) -> Path | None:
        remove_empty_folders(self._doomed.path)
        self._doomed.delete()
        if not self._doomed.path.exists():
            return None
        places = (self._beside(f"kept-{number}").path for number in count(1))
        return self._doomed.path.rename(next(path for path in places if not path.exists()))

    def _beside(self, ending: str) -> Prefix:
        return Prefix(self._prefix.path.with_name(f"{self._prefix.path.name}.tfenv-{ending}"))
