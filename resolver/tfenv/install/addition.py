"""Adding wheels to the build in use, where that changes none of its files.

The record lists the new files before any is moved in, so whatever stops it can be undone.
"""

import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tfenv.base.packages import PipPackage
from tfenv.lock.lockfile import Section
from tfenv.prefix.packages import read_distribution
from tfenv.prefix.prefix import Prefix, remove_file
from tfenv.prefix.record import Record

_STAGE = ".tfenv-adding"
# A large file is better linked from the cache, as a new build does.
_LARGEST_BYTES = 200_000_000
_METADATA = re.compile(r"site-packages/[^/]+-info/METADATA$")
_IN_SITE = re.compile(r"site-packages/([^/]+)")


def added_wheels(old: Section, new: Section) -> list[PipPackage]:
    """Nothing unless the new section is the old one with further wheels."""
    added = [package for package in new.pip if package not in old.pip]
    is_same_base = (old.conda, old.editable, old.venv) == (new.conda, new.editable, new.venv)
    is_plain = all(package.sha256 and not package.generated for package in added)
    is_small = sum(package.size or 0 for package in added) <= _LARGEST_BYTES
    return added if is_same_base and {*old.pip} <= {*new.pip} and is_plain and is_small else []


def undo_addition(prefix: Prefix) -> None:
    """Takes away the files of one that did not finish."""
    shutil.rmtree(prefix.path / _STAGE, ignore_errors=True)
    record = prefix.record
    if not (record and record.adding):
        return
    for name in record.adding:
        remove_file(os.path.join(prefix.path, name))
    folders = {folder for name in record.adding for folder in Path(name).parents[:-1]}
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            if os.listdir(prefix.path / folder) == ["__pycache__"]:
                shutil.rmtree(prefix.path / folder / "__pycache__")
            (prefix.path / folder).rmdir()
    prefix.update_record(adding=None)


class Addition:
    def __init__(self, prefix: Prefix, record: Record) -> None:
        self.prefix, self._record = prefix, record
        self._files: list[str] = []

    def begin(self, install_into: Callable[[Path], None]) -> bool:
        """False, with nothing changed, where the workload could notice the new files."""
        stage = self.prefix.path / _STAGE
        install_into(stage)
        found = (path for path in stage.rglob("*") if not path.is_dir() and path.name != ".lock")
        # Metadata goes last, so that no package is listed before it is whole.
        names = (path.relative_to(stage).as_posix() for path in found)
        self._files = sorted(names, key=lambda name: ".dist-info/" in name)
        if is_apart := self._is_apart():
            self.prefix.update_record(adding=self._files)
            for name in self._files:
                (self.prefix.path / name).parent.mkdir(parents=True, exist_ok=True)
                os.replace(stage / name, self.prefix.path / name)
        shutil.rmtree(stage)
        return is_apart

    def finish(self, digest: str) -> None:
        infos = filter(_METADATA.search, self._files)
        found = (read_distribution((self.prefix.path / name).parent) for name in infos)
        added = {each.name: each.version for each in found}
        packages = {**(self._record.packages or {}), **added}
        self.prefix.update_record(adding=None, digest=digest, packages=packages)

    def _is_apart(self) -> bool:
        """No file is replaced, none runs at start-up, and the workload never asked for a module."""
        tops = {found[1] for name in self._files if (found := _IN_SITE.search(name))}
        modules = {top.partition(".")[0] for top in tops if not top.endswith(".dist-info")}
        sought = self._record.sought_modules
        if any(top.endswith(".pth") for top in tops) or (self._record.report and not sought):
            return False
        sites = self.prefix.site_folders
        is_taken = any((site / top).exists() for site in sites for top in tops)
        is_taken |= any(os.path.lexists(self.prefix.path / name) for name in self._files)
        # TensorFlow loads whatever it finds in this folder.
        return not is_taken and modules.isdisjoint([*(sought or ()), "tensorflow-plugins"])
