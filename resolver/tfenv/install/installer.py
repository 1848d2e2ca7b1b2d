"""Putting a lock's build in place of the environment in use."""

from contextlib import AbstractContextManager
from pathlib import Path

from tfenv.base.progress import Progress
from tfenv.install.addition import Addition
from tfenv.install.build import Builder
from tfenv.install.local_changes import LocalChanges, installed_versions
from tfenv.install.set_aside import SetAside
from tfenv.install.store import Store
from tfenv.install.user_files import has_same_file, link_files, portable, unlink_copies
from tfenv.lock.lockfile import Section
from tfenv.prefix.contents import Contents
from tfenv.prefix.jobs import require_unused, running_job
from tfenv.prefix.prefix import Prefix


class Installer(AbstractContextManager["Installer"]):
    """Unless ``switch`` is called, the environment in use is as it was when the block ends.

    ``chosen`` is the folder of --prefix, and without it each build gets one in the store.
    ``changes`` were made by hand to a build that stays, and ``left_behind`` to one that goes.
    ``grows_from`` is the section of the build in use, if wheels may be added to that in place.
    """

    def __init__(
        self,
        store: Store,
        builder: Builder,
        chosen: Prefix | None,
        progress: Progress,
        grows_from: Section | None = None,
    ) -> None:
        self._grows_from = grows_from
        self._addition: Addition | None = None
        self._store, self._builder, self._chosen, self._progress = store, builder, chosen, progress
        self._previous = store.current()
        record = self._previous.record if self._previous else None
        self._previous_passed = bool(record and record.verdict not in (None, "failed"))
        self.has_built = False
        self.changes: LocalChanges | None = None
        self.left_behind: LocalChanges | None = None

    @property
    def has_added(self) -> bool:
        return self._addition is not None

    def __exit__(self, *exception: object) -> None:
        self._store.recover()

    def provide(self, rebuild: bool) -> Prefix:
        """A build of the lock: one that exists, or else a new one."""
        builds = sorted(self._store.builds(), key=lambda build: build != self._previous)
        for prefix in [self._chosen] if self._chosen else builds:
            if rebuild or not self._builder.is_built_in(prefix):
                continue
            changes = self._builder.local_changes(prefix)
            if not changes or prefix in (self._previous, self._chosen):
                self.changes = changes or None
                self._builder.prepare(prefix)
                return prefix
        if self._grows_from and self._previous and not rebuild:
            self._addition = self._builder.add_to(self._previous, self._grows_from)
            if self._addition:
                self.has_built = True
                return self._previous
        if self._chosen:
            require_unused(self._chosen.path, "Or build in another folder with --prefix.")
            self._store.note_pending(self._chosen)
            SetAside(self._chosen).make_room()
        prefix = self._chosen or self._store.new_build()
        self._builder.build(prefix, self._store.project_id(), in_store=not self._chosen)
        self.has_built = True
        return prefix

    def would_lose_a_working_build(self, prefix: Prefix) -> bool:
        """Whether switching to ``prefix`` would replace another build, which passed its checks."""
        return self._previous_passed and (self.has_built or prefix != self._previous)

    def switch(self, prefix: Prefix) -> Path:
        """Makes it the environment in use, and returns the path to give to people."""
        if self._addition:
            self._addition.finish(self._builder.digest)
        old, aside = self._replaced_by(prefix), SetAside(prefix)
        own_files = []
        if old:
            contents = old.contents()
            own_files = portable(contents.added)
            link_files(own_files, old, prefix)
            self.left_behind = self._lost(old, contents, prefix) or None
        is_linked = self._store.pointer.switch(prefix, chosen=self._chosen is not None)
        # Those in a folder that --prefix chose earlier stay there too.
        if (
            old
            and (old == aside.previous or old in self._store.builds())
            and not running_job(old.path)
        ):
            unlink_copies(own_files, old, prefix)
        if old == aside.previous and (kept := aside.discard(aside.previous)) and self.left_behind:
            self.left_behind = self.left_behind._replace(folder=kept)
        if prefix != self._previous:
            # The one before stays, for a job that is starting, or to go back to.
            superseded = [build for build in self._store.superseded() if build != self._previous]
            self._store.delete(superseded, self._progress)
        if not (is_linked or self._chosen):
            self._progress.remark(
                "This file system has no links, so the environment's path changes with each "
                "rebuild. `tfenv run` always finds it."
            )
        return self._store.link if is_linked and not self._chosen else prefix.path

    def _replaced_by(self, prefix: Prefix) -> Prefix | None:
        if (aside := SetAside(prefix).previous).record:
            return aside
        old = self._previous
        return old if old and old != prefix and old.record and self._store.owns(old) else None

    def _lost(self, old: Prefix, contents: Contents, new: Prefix) -> LocalChanges:
        """The changes to the old build that the new one lacks."""
        versions = installed_versions(new)
        changed = self._builder.package_changes(old)
        packages = [each for each in changed if each.installed != versions.get(each.name)]
        files = [n for n in (*contents.edited, *contents.added) if not has_same_file(n, old, new)]
        return LocalChanges(old.path, packages, sorted(files))
