"""What the operating system says about this machine, without asking any driver."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Collection
from pathlib import Path

from packaging.version import Version

from tfenv.base.errors import NoSolution
from tfenv.base.processes import run_program
from tfenv.base.textfiles import read_system_file
from tfenv.base.values import Platform
from tfenv.machine.model import Installed

_WINDOWS_FEATURE_AVX, _FIRST_BUILD_THAT_REPORTS_AVX = 39, 19041
# What x86-64-v2, v3 and v4 each add, by the names in /proc/cpuinfo.
_LEVEL_FLAGS = (
    "cx16 lahf_lm popcnt sse4_1 sse4_2 ssse3",
    "avx avx2 bmi1 bmi2 f16c fma abm movbe xsave",
    "avx512f avx512bw avx512cd avx512dq avx512vl",
)


def host_platform() -> Platform:
    if sys.platform == "win32":
        return Platform.WINDOWS
    system = os.uname()
    is_translated = system.sysname == "Darwin" and system.machine != "arm64" and under_rosetta()
    return platform_of(system.sysname, "arm64" if is_translated else system.machine, system.release)


def platform_of(system: str, processor: str, release: str) -> Platform:
    is_arm = processor in ("arm64", "aarch64")
    if system == "Darwin":
        return Platform.MAC_ARM if is_arm else Platform.MAC_INTEL
    if system == "Linux" and is_arm:
        return Platform.LINUX_ARM
    if system == "Linux" and processor == "x86_64":
        # WSL 1, which has no GPU, spells it "Microsoft".
        return Platform.WSL2 if "microsoft" in release else Platform.LINUX
    message = f"TensorFlow has no wheels for {system} on {processor}."
    raise NoSolution("platform", message, ["Plan for another machine with --platform."])


def under_rosetta() -> bool:
    """Whether this is an x86 Python that Apple silicon translates."""
    try:
        answer = run_program(["/usr/sbin/sysctl", "-n", "sysctl.proc_translated"], timeout=5)
    except OSError:
        return False
    return answer.output.strip() == "1"


def host_glibc() -> Version | None:
    name, version = platform.libc_ver() if sys.platform == "linux" else ("", "")
    return Version(".".join(version.split(".")[:2])) if name == "glibc" else None


def host_has_avx() -> bool | None:
    """None where the system does not say, or the processor is not x86."""
    if sys.platform == "win32":
        import ctypes

        if ctypes.windll.kernel32.IsProcessorFeaturePresent(_WINDOWS_FEATURE_AVX):
            return True
        return False if sys.getwindowsversion().build >= _FIRST_BUILD_THAT_REPORTS_AVX else None
    flags = host_cpu_flags()
    return "avx" in flags if flags else None


def host_cpu_flags() -> list[str]:
    """Empty where the system does not say, or the processor is not x86."""
    try:
        with open("/proc/cpuinfo", encoding="ascii", errors="replace") as file:
            return next((line for line in file if line.startswith("flags")), "").split()
    except OSError:
        return []


def cpu_level(flags: Collection[str]) -> int | None:
    """The x86-64 level that a processor with these flags reaches."""
    if not flags:
        return None
    level = 1
    for added in _LEVEL_FLAGS:
        if not set(added.split()).issubset(flags):
            break
        level += 1
    return level


def available_mib(meminfo: str) -> int | None:
    """From the text of /proc/meminfo."""
    found = re.search(r"(?m)^MemAvailable: *([0-9]+)", meminfo)
    return int(found[1]) >> 10 if found else None


def system_toolkits() -> tuple[Installed, ...]:
    """CUDA toolkits outside any environment. tfenv does not use them; they can get in the way."""
    named = [value for key, value in os.environ.items() if re.match("CUDA_(HOME|PATH|ROOT)", key)]
    folders = [Path(value) for value in named if value]
    if nvcc := shutil.which("nvcc"):
        folders.append(Path(nvcc).resolve().parents[1])
    folders += [*Path("/usr/local").glob("cuda*"), *Path("/opt").glob("cuda*")]
    if programs := os.environ.get("PROGRAMFILES"):
        folders += Path(programs, "NVIDIA GPU Computing Toolkit", "CUDA").glob("v*")
    real = sorted({os.path.realpath(folder) for folder in folders if os.path.isdir(folder)})
    found = (Installed("cuda", _toolkit_version(Path(path)), path) for path in real)
    return tuple(toolkit for toolkit in found if toolkit.version)


def _toolkit_version(folder: Path) -> str | None:
    for name in ("version.json", "version.txt"):
        if found := re.search(r"[Vv]ersion\W+(\d+\.\d+)", read_system_file(folder / name)):
            return found[1]
    if found := re.search(r"CUDA_VERSION (\d+)", read_system_file(folder / "include" / "cuda.h")):
        return f"{int(found[1]) // 1000}.{int(found[1]) % 1000 // 10}"
    found = re.search(r"\d+\.\d+", folder.name)
    return found[0] if found else None


def find_conda_programs() -> dict[str, str]:
    """conda, mamba and micromamba, also where only a shell function knows of them."""
    found = {}
    for variable in ("CONDA_EXE", "MAMBA_EXE"):
        if os.path.isfile(path := os.environ.get(variable, "")):
            found[Path(path).stem.lower()] = path
    names = ("conda", "mamba", "micromamba")
    return {name: path for name in names if (path := found.get(name) or shutil.which(name) or "")}


def conda_engines() -> tuple[Installed, ...]:
    programs = find_conda_programs().items()
    return tuple(Installed(name, program_version(path), path) for name, path in programs)


def program_version(path: str) -> str | None:
    """None if it does not start, or prints no version."""
    try:
        found = re.search(r"\d+(\.\d+)+", run_program([path, "--version"], timeout=60).output)
    except OSError:
        return None
    return found[0] if found else None
