"""Building in a folder that --prefix chose, which may hold an earlier build."""

from tfenv.prefix.prefix import Prefix


class SetAside:
    """What --prefix held before, kept beside it while its successor is built in its place."""

    def __init__(self, prefix: Prefix) -> None:
        self._prefix = prefix
        self._aside = Prefix(prefix.path.with_name(f"{prefix.path.name}.tfenv-previous"))

    def make_room(self) -> None:
        if self._prefix.path.exists() and any(self._prefix.path.iterdir()):
            self._prefix.path.rename(self._aside)

    def restore(self) -> None:
        """Puts it back, also after a run that was killed."""
        if self._aside.record:
            self._prefix.delete()
            self._aside.path.rename(self._prefix)

    def discard(self) -> None:
        # Renamed first, so that a half-deleted one is never put back.
        doomed = Prefix(self._aside.path.with_suffix(".tfenv-deleting"))
        doomed.delete()
        if self._aside.record:
            self._aside.path.rename(doomed)
            doomed.delete()
