"""Installing locked wheels, of which tfenv may fetch the large ones itself."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from tfenv.base.errors import OperationFailed, TfenvError
from tfenv.base.packages import PipPackage
from tfenv.base.progress import Progress
from tfenv.engines.uv import Destination, Uv
from tfenv.engines.wheel_target import WheelTarget
from tfenv.install.line import Line, Remote
from tfenv.install.preflight import cached_wheels

_SIZES_AT_ONCE = 4


class WheelInstaller:
    """uv keeps such a wheel unpacked, and finds it again through an empty file of its name."""

    def __init__(self, uv: Uv, target: WheelTarget, line: Line, cache: Path) -> None:
        self._uv, self._target, self._line = uv, target, line
        self._fetched = cache / "downloads" / "wheels"

    def install(
        self,
        packages: Sequence[PipPackage],
        destination: Destination,
        addresses: Mapping[str, str],
        progress: Progress,
    ) -> None:
        left = list(packages)

        def install_from(size: int) -> None:
            on_index = [p for p in left if p.file not in addresses and p.file.endswith(".whl")]
            again = [p for p in on_index if self._install_again(p, destination, progress)]
            left[:] = [package for package in left if package not in again]
            by_file = {package.file: package for package in on_index if package not in again}
            with self._uv.web() as web:
                large = self._large(list(by_file.values()), size)
                for file, path in self._line.fetched(large, web, progress):
                    self._install_file(by_file[file], path, destination)
                    left.remove(by_file[file])
            while left:
                self._install_some(left, destination, addresses, progress)

        self._line.with_second_try(install_from)

    def _install_some(
        self,
        left: list[PipPackage],
        to: Destination,
        addresses: Mapping[str, str],
        progress: Progress,
    ) -> None:
        """Takes out of ``left`` what it installs: all, or one of which uv took a wrong file."""
        try:
            self._uv.install(left, to, addresses, progress)
            left.clear()
        except OperationFailed as failure:
            mistaken = _mismatched(failure, [p for p in left if p.file not in addresses])
            if not (mistaken and self._install_exactly(mistaken, to, progress)):
                raise
            left.remove(mistaken)

    def _folder_of(self, package: PipPackage) -> Path:
        return self._fetched / package.sha256[:16]

    def _install_again(self, package: PipPackage, to: Destination, progress: Progress) -> bool:
        """False if tfenv never fetched it, or uv's cache has since lost it."""
        if not (mark := self._folder_of(package) / package.file).exists():
            return False
        with suppress(OperationFailed):
            self._uv.install([package], to, {}, progress, only_from=mark.parent)
            mark.write_bytes(b"")
            return True
        mark.unlink(missing_ok=True)
        return False

    def _install_exactly(self, package: PipPackage, to: Destination, progress: Progress) -> bool:
        """Where indexes hold different wheels of a version, uv may take another than the lock's."""
        path = self._folder_of(package) / "arriving" / package.file
        try:
            if not (url := self._uv.address_on_any_index(package)):
                return False
            with self._uv.web() as web:
                web.download(url, path, package.sha256, progress)
        except TfenvError:
            return False
        self._install_file(package, path, to)
        return True

    def _install_file(self, package: PipPackage, path: Path, to: Destination) -> None:
        folder = self._folder_of(package)
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):  # Another tfenv has just put it there.
            os.replace(path, folder / package.file)
        self._uv.install([package], to, {}, Progress(), only_from=folder)
        (folder / package.file).write_bytes(b"")

    def _large(self, packages: Sequence[PipPackage], least: int) -> dict[str, Remote]:
        """Where the index cannot be asked in this way, all is left to uv."""
        cached = cached_wheels(packages, self._uv.cache)
        maybe = [p for p in packages if p not in cached and (p.size or least) >= least]
        maybe = [p for p in maybe if self._line.may_fetch(p.file, p.sha256)]
        if not maybe or not self._uv.may_fetch_directly:
            return {}
        try:
            urls = self._uv.locate(maybe, self._target)
        except TfenvError:
            return {}
        remote = [p for p in maybe if urls.get(p.file, "").startswith("http")]
        with self._uv.web() as web, ThreadPoolExecutor(_SIZES_AT_ONCE) as pool:
            sizes = list(pool.map(lambda p: p.size or web.size_of(urls[p.file]) or 0, remote))
        return {
            package.file: Remote(urls[package.file], package.sha256, size)
            for package, size in zip(remote, sizes, strict=True)
            if size >= least
        }


def _mismatched(failure: OperationFailed, packages: Sequence[PipPackage]) -> PipPackage | None:
    named = (
        p
        for p in packages
        if f"mismatch for `{p.name}==" in failure.message and p.file.endswith(".whl")
    )
    return next(named, None) if failure.code == "hash-mismatch" else None
