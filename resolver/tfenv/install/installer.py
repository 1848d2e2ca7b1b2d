"""Putting a lock's build in place of the environment in use."""

from contextlib import AbstractContextManager
from pathlib import Path

from tfenv.base.progress import Progress
from tfenv.install.build import Builder
from tfenv.install.set_aside import SetAside
from tfenv.install.store import Store
from tfenv.prefix.prefix import Prefix


class Installer(AbstractContextManager["Installer"]):
    """Unless ``switch`` is called, the environment in use is as it was when the block ends.

    ``chosen`` is the folder of --prefix, and without it each build gets one in the store.
    """

    def __init__(self, store: Store, chosen: Prefix | None, progress: Progress) -> None:
        self._store, self._chosen, self._progress = store, chosen, progress
        self._aside = SetAside(chosen) if chosen else None
        self._restore()
        self._previous = store.current()
        record = self._previous.record if self._previous else None
        self._previous_passed = bool(record and record.verdict not in (None, "failed"))
        self.has_built = False

    def __exit__(self, *exception: object) -> None:
        self._restore()

    def provide(self, builder: Builder, rebuild: bool) -> Prefix:
        """A build of the lock: one that exists, or else a new one."""
        builds = sorted(self._store.builds(), key=lambda build: build != self._previous)
        for prefix in [self._chosen] if self._chosen else builds:
            if not rebuild and builder.is_built_in(prefix):
                builder.note_request(prefix)
                return prefix
        if self._aside:
            self._aside.make_room()
        prefix = self._chosen or self._store.new_build()
        builder.build(prefix)
        self.has_built = True
        return prefix

    def would_lose_a_working_build(self, prefix: Prefix) -> bool:
        """Whether switching to ``prefix`` would replace another build, which passed its checks."""
        return self._previous_passed and (self.has_built or prefix != self._previous)

    def switch(self, prefix: Prefix) -> Path:
        """Makes it the environment in use, and returns the path to give to people."""
        is_linked = self._store.switch(prefix, chosen=self._chosen is not None)
        if self._aside:
            self._aside.discard()
        for build in self._store.builds() if prefix != self._previous else ():
            # The one before stays, since a job that was started from it may still be running.
            if build not in (prefix, self._previous):
                build.delete()
        if not (is_linked or self._chosen):
            self._progress.remark(
                "This file system has no links, so the environment's path changes with each "
                "rebuild. `tfenv run` always finds it."
            )
        return self._store.link if is_linked and not self._chosen else prefix.path

    def _restore(self) -> None:
        if self._aside:
            self._aside.restore()
