"""Where the system's loader would find a library for TensorFlow, without loading anything."""

import os
import re
import shutil
import struct
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tfenv.base.processes import run_program
from tfenv.base.values import Platform
from tfenv.doctor.subject import Subject

_PE_X86 = 0x14C


class Place(NamedTuple):
    """``why`` says what puts the folder on the search path."""

    folder: Path
    why: str


class Loader:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self.is_windows = subject.machine.platform is Platform.WINDOWS

    def find(self, name: str) -> Place | None:
        return next((place for place in self.places if os.path.isfile(place.folder / name)), None)

    def own_copy(self, name: str) -> Path | None:
        return next((f / name for f in self.own_folders if os.path.isfile(f / name)), None)

    @cached_property
    def own_folders(self) -> list[Path]:
        """Where NVIDIA's wheels and conda's packages put libraries."""
        layout = self._subject.matrix.layout
        wheels = self.in_wheels(layout.windows_folders if self.is_windows else layout.linux_folders)
        conda = self._subject.prefix.path / ("Library/bin" if self.is_windows else "lib")
        return wheels if self._subject.is_system else [*wheels, conda]

    def in_wheels(self, patterns: Sequence[str]) -> list[Path]:
        site = self._subject.site
        return [folder for each in patterns for folder in sorted(site.glob(each))] if site else []

    @cached_property
    def places(self) -> list[Place]:
        """In the order in which they are searched."""
        hook = self.own_folders if self._subject.has_startup else []
        rest = self._windows_places() if self.is_windows else self._linux_places()
        return [*(Place(folder, "tfenv's start-up hook") for folder in hook), *rest]

    def listed(self, variable: str) -> list[Place]:
        folders = self._subject.env.get(variable, "").split(os.pathsep)
        return [Place(Path(folder.strip('"')), variable) for folder in folders if folder]

    def _windows_places(self) -> list[Place]:
        windows = Path(self._subject.env.get("SYSTEMROOT", "C:\\Windows"))
        return [
            Place(self._subject.python.parent, "Python's folder"),
            Place(windows / "System32", "System32"),
            Place(windows, "the Windows folder"),
            *self.listed("PATH"),
            # Activation and Anaconda's Python put this on the PATH.
            Place(self._subject.prefix.path / "Library/bin", "the environment"),
        ]

    def _linux_places(self) -> list[Place]:
        core = self._subject.core
        frameworks = sorted(core.glob("libtensorflow_framework.so*")) if core else []
        rpath, runpath = _search_paths(frameworks[0]) if frameworks else ([], [])
        # An RPATH counts only for a library without a RUNPATH, and then Python's does too.
        early = [] if runpath else [*rpath, *_search_paths(self._subject.python.resolve())[0]]
        return [
            *(Place(folder, "TensorFlow's search path") for folder in early),
            *self.listed("LD_LIBRARY_PATH"),
            *(Place(folder, "TensorFlow's search path") for folder in runpath),
            *(Place(folder, "ldconfig") for folder in _system_folders()),
        ]


def is_32_bit_dll(path: Path) -> bool:
    with suppress(OSError, struct.error), path.open("rb") as file:
        file.seek(struct.unpack_from("<I", file.read(64), 60)[0])
        return file.read(6) == b"PE\0\0" + struct.pack("<H", _PE_X86)
    return False


def _search_paths(binary: Path) -> tuple[list[Path], list[Path]]:
    from elftools.common.exceptions import ELFError
    from elftools.elf.dynamic import DynamicSegment
    from elftools.elf.elffile import ELFFile

    paths: dict[str, list[Path]] = {"rpath": [], "runpath": []}
    with suppress(OSError, ELFError), binary.open("rb") as file:
        segments = (s for s in ELFFile(file).iter_segments() if isinstance(s, DynamicSegment))
        for tag in (tag for segment in segments for tag in segment.iter_tags()):
            for kind, folders in paths.items():
                text = getattr(tag, kind, "").replace("${ORIGIN}", "$ORIGIN")
                text = text.replace("$ORIGIN", str(binary.parent))
                folders += [Path(folder).resolve() for folder in text.split(":") if folder]
    return paths["rpath"], paths["runpath"]


def _system_folders() -> list[Path]:
    program = shutil.which("ldconfig", path=f"{os.defpath}:/sbin:/usr/sbin")
    listing = run_program([program, "-p"], timeout=20).output if program else ""
    cached = re.findall(r"(?m)\blibcu\S+ \(libc6,(?:x86-64|AArch64).*=> (.+)/[^/\n]+$", listing)
    return [Path(folder) for folder in dict.fromkeys([*cached, "/usr/lib64", "/usr/lib"])]
