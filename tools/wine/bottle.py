"""A Wine prefix with the stand-in driver, and Windows environments that are unpacked on Linux."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from tfenv.base.packages import CondaPackage, PipPackage
from tfenv.base.progress import SILENT
from tfenv.base.values import Platform
from tfenv.engines.uv import Destination
from tfenv.engines.wheel_target import WheelTarget
from tools.install_engines import rattler
from tools.sweep.trial import ROOT

CARD, DRIVER = "NVIDIA GeForce GTX 1660 Ti", "516.94"
STAND_IN = ROOT / "tests/standin"
COMPILE = ["x86_64-w64-mingw32-gcc", "-shared", "-static", "-O1", "-Wl,--export-all-symbols"]


class Bottle:
    def __init__(self, folder: Path) -> None:
        self.drive = folder / "drive_c"
        self.system32 = self.drive / "windows/system32"
        self._env = {"PATH": os.defpath, "HOME": str(folder), "LANG": "C.UTF-8"}
        self._env |= {"WINEPREFIX": str(folder), "WINEDEBUG": "-all", "WINEARCH": "win64"}
        self._env |= {"STANDIN_GPUS": f"{CARD}|7.5|6144", "STANDIN_DRIVER": DRIVER}
        self._env |= {"STANDIN_CUDA": "11.7"}
        # Wine 8's own C runtime lacks functions that the prefix's copy has.
        self._env |= {"WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe=d"}

    def prepare(self) -> None:
        self.drive.parent.mkdir(parents=True, exist_ok=True)
        self.run(["winecfg", "-v", "win10"])
        sources = {
            "nvcuda": STAND_IN / "driver.c",
            "nvml": STAND_IN / "nvml.c",
            "bcryptprimitives": Path(__file__).with_name("random_bytes.c"),
        }
        for name, source in sources.items():
            subprocess.run([*COMPILE, "-o", self.system32 / f"{name}.dll", source], check=True)

    def run(
        self,
        command: Sequence[str | Path],
        folder: Path | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> "subprocess.CompletedProcess[bytes]":
        """Windows' Python starts under Wine only if its input and output are pipes."""
        env = {**self._env, **(variables or {})}
        words = ["wine", *map(str, command)]
        return subprocess.run(
            words, input=b"", capture_output=True, cwd=folder, env=env, timeout=900
        )

    def windows_path(self, path: Path) -> str:
        return "C:\\" + str(path.relative_to(self.drive)).replace("/", "\\")


def unpack(
    prefix: Path,
    conda: Sequence[CondaPackage],
    pip: Sequence[PipPackage],
    addresses: Mapping[str, str],
) -> None:
    """With tfenv's own engines, which check each hash."""
    engines = rattler()
    shutil.rmtree(prefix, ignore_errors=True)
    engines.installer.install(conda, prefix, "win-64", SILENT)
    # On Windows these two are one folder, and Wine would see only the first.
    if (prefix / "lib").is_dir():
        shutil.copytree(prefix / "lib", prefix / "Lib", dirs_exist_ok=True)
        shutil.rmtree(prefix / "lib")
    python = next(package.version for package in conda if package.name == "python")
    target = WheelTarget(Platform.WINDOWS, python, None)
    engines.uv.install(pip, Destination(target, prefix / "Lib/site-packages"), addresses, SILENT)
