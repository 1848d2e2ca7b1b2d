"""Checks of the disk, made before anything is downloaded."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from tfenv.base.errors import BadInput, OperationFailed
from tfenv.base.packages import PipPackage
from tfenv.base.values import size_text
from tfenv.lock.lockfile import Section
from tfenv.matrix.model import Matrix

# Installed size over download size: 7.2 GB from 3.5 GB for TensorFlow 2.22 with CUDA.
_UNPACKS_TO = 2.1
_LONGEST_WINDOWS_PATH = 259
_SHORT_PREFIX = "C:\\tfenv\\"


def require_short_path(prefix: Path, name: str, matrix: Matrix) -> None:
    longest = len(f"{prefix}\\Lib\\site-packages\\") + matrix.longest_windows_path
    if longest > _LONGEST_WINDOWS_PATH and not long_paths_work():
        message = (
            f"Under {prefix}, TensorFlow's paths reach {longest} characters, and this Windows "
            f"allows {_LONGEST_WINDOWS_PATH}."
        )
        raise BadInput("path-too-long", message, [f"Add --prefix {_SHORT_PREFIX}{name}."])


def long_paths_work() -> bool:
    if sys.platform == "win32":
        import ctypes

        ask = getattr(ctypes.windll.ntdll, "RtlAreLongPathsEnabled", None)
        return bool(ask and ask() & 0xFF)
    return True


def require_space(section: Section, prefix: Path, cache: Path, uv_cache: Path) -> None:
    """Files are linked from the cache where it shares a disk with the prefix, and else copied."""
    cached = {path.name for place in ("rattler/pkgs/*", "conda/*") for path in cache.glob(place)}
    fetched = sum(p.size for p in section.conda if p.stem not in cached)
    unpacked = cached_wheels(section.pip, uv_cache)
    fetched += sum(package.size or 0 for package in section.pip if package not in unpacked)
    cache_disk, prefix_disk = _nearest_existing(cache), _nearest_existing(prefix)
    needs = [(cache_disk, "the cache", fetched, "TFENV_CACHE_DIR")]
    if cache_disk.stat().st_dev != prefix_disk.stat().st_dev:
        needs.append((prefix_disk, "the environment", section.download_bytes, "TFENV_ENVS_DIR"))
    for disk, what, size, variable in needs:
        _require_free(size * _UNPACKS_TO, disk, what, variable)


def require_room_for(sizes: Sequence[int], cache: Path) -> None:
    """For files that tfenv fetches. Each is there packed too, for a moment."""
    needed = sum(sizes) * _UNPACKS_TO + max(sizes)
    _require_free(needed, _nearest_existing(cache), "the cache", "TFENV_CACHE_DIR")


def cached_wheels(packages: Sequence[PipPackage], uv_cache: Path) -> set[PipPackage]:
    """Those that uv seems to hold unpacked."""

    def is_cached(package: PipPackage) -> bool:
        file = f"{package.name}/{package.version}-*"
        found = (path for index in indexes for path in index.glob(file))
        return any(path.suffix in (".http", ".rev") for path in found)

    indexes = [*uv_cache.glob("wheels-*/pypi"), *uv_cache.glob("wheels-*/index/*")]
    return set(filter(is_cached, packages))


def _require_free(needed: float, disk: Path, what: str, variable: str) -> None:
    usage = shutil.disk_usage(disk)
    # Some network file systems report no size at all.
    if needed > usage.free and usage.total:
        message = (
            f"There is not enough space for {what} in {disk}: it needs about "
            f"{size_text(needed / 1e6)}, and {size_text(usage.free / 1e6)} is free."
        )
        hint = f"Set {variable} to a folder on a larger disk."
        raise OperationFailed("disk-full", message, [hint, "`tfenv cache` shows what can go."])


def _nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.exists())
