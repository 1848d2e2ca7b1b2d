"""What is checked before anything is downloaded."""

import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from packaging.utils import parse_wheel_filename
from packaging.version import Version

from tfenv.engines.wheel_target import WheelTarget
from tfenv.envfiles.lockfile import Section
from tfenv.errors import BadInput, OperationFailed
from tfenv.machine.model import Machine
from tfenv.matrix.model import Matrix
from tfenv.request.wish import Wish
from tfenv.requirements import Need, package_name
from tfenv.solve.candidates import candidates_of
from tfenv.solve.model import Known
from tfenv.solve.ranking import situation_for
from tfenv.solve.rules import GPU_RULES, apply_rules
from tfenv.values import size_text

# Installed size over download size: 7.2 GB from 3.5 GB for TensorFlow 2.22 with CUDA.
_UNPACKS_TO = 2.1
_LONGEST_WINDOWS_PATH = 259
_SHORT_PREFIX = "C:\\tfenv\\"


def objections(section: Section, wish: Wish, machine: Machine, matrix: Matrix) -> list[str]:
    """Why the locked packages would not serve this machine. One without a GPU takes any lock."""
    found = list(_glibc_objections(section, machine)) if "glibc" not in wish.ignore_rules else []
    if "avx" not in wish.ignore_rules:
        found += _processor_objections(section, machine)
    if wish.cpu or not (machine.gpus or machine.problems):
        return found
    if section.accelerator == "cpu":
        return [*found, "It is for machines without a GPU, and this one has one."]
    if machine.problems:
        return [*found, *(f"{problem.message} {problem.remedy}" for problem in machine.problems)]
    release = matrix.releases.get(Version(section.tensorflow))
    if not release or not all(gpu.capability for gpu in machine.used_gpus):
        return found
    # A framework that only a dependency asked for has chosen the libraries all the same.
    frameworks = {row.package for row in matrix.frameworks} - {need.name for need in wish.needs}
    implied = [
        Need(f"{p.name}=={p.version}", "the lock") for p in section.pip if p.name in frameworks
    ]
    situation = situation_for(matrix, wish, (machine,))._replace(
        known=Known(implied=tuple(implied))
    )
    for candidate in candidates_of(release, situation):
        libraries = candidate.cuda
        if not libraries or candidate.build.source != section.source:
            continue
        pairs = (section.cuda, libraries.cuda), (section.cudnn, libraries.cudnn)
        is_same_cuda = all(f"{locked}.".startswith(f"{known}.") for locked, known in pairs)
        # Some sets differ only in their ptxas.
        pins = (pin for member in libraries.members for pin in member.pip)
        if is_same_cuda and _ptxas_wheels(pins) == _ptxas_wheels(section.pip_requirements):
            rejections = [r for r in apply_rules(candidate, situation) if r.level == "reject"]
            return [*found, *(r.message for r in rejections if r.code in (*GPU_RULES, "avx"))]
    return found


def _ptxas_wheels(requirements: Iterable[str]) -> set[str]:
    return {package_name(text) for text in requirements if text.startswith("nvidia-cuda-nvcc")}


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
    cached_wheels = {path.parent.name + path.name for path in uv_cache.glob("wheels-*/pypi/*/*")}
    cached_wheels |= {
        path.parent.name + path.name for path in uv_cache.glob("wheels-*/index/*/*/*")
    }
    cached = {path.name for place in ("rattler/pkgs/*", "conda/*") for path in cache.glob(place)}
    fetched = sum(p.size for p in section.conda if f"{p.name}-{p.version}-{p.build}" not in cached)
    for package in section.pip:
        if not any(
            entry.startswith(f"{package.name}{package.version}-") for entry in cached_wheels
        ):
            fetched += package.size or 0
    cache_disk, prefix_disk = _nearest_existing(cache), _nearest_existing(prefix)
    needs = [(cache_disk, "the cache", fetched, "TFENV_CACHE_DIR")]
    if cache_disk.stat().st_dev != prefix_disk.stat().st_dev:
        needs.append((prefix_disk, "the environment", section.download_bytes, "TFENV_ENVS_DIR"))
    for disk, what, size, variable in needs:
        needed, free = size * _UNPACKS_TO, shutil.disk_usage(disk).free
        # Some network file systems report no size at all.
        if needed > free and shutil.disk_usage(disk).total:
            message = (
                f"There is not enough space for {what} in {disk}: it needs about "
                f"{size_text(needed / 1e6)}, and {size_text(free / 1e6)} is free."
            )
            hints = [
                f"Set {variable} to a folder on a larger disk.",
                "`tfenv cache` shows what can go.",
            ]
            raise OperationFailed("disk-full", message, hints)


def _nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.exists())


def _processor_objections(section: Section, machine: Machine) -> Iterator[str]:
    levels = (p.version for p in section.conda if p.name == "_x86_64-microarch-level")
    needed = int(next(levels, "1"))
    if machine.cpu_level and machine.cpu_level < needed:
        has = f"this one is x86-64-v{machine.cpu_level}"
        yield f"Its conda packages need an x86-64-v{needed} processor, and {has}."


def _glibc_objections(section: Section, machine: Machine) -> Iterator[str]:
    if not machine.glibc:
        return
    ranks = WheelTarget(section.platform, section.python, machine.glibc).tag_ranks()
    wheels = (package.file for package in section.pip if package.file.endswith(".whl"))
    too_new = [file for file in wheels if not parse_wheel_filename(file)[3] & ranks.keys()]
    for package in section.conda:
        floors = re.findall(r"__glibc >=(\d+\.\d+)", " ".join(package.depends))
        too_new += [package.file] if any(Version(floor) > machine.glibc for floor in floors) else []
    if too_new:
        yield f"{too_new[0]} needs a newer glibc than this machine's {machine.glibc}."
