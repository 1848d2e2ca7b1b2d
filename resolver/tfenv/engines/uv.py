"""Installing, removing and building wheels with uv."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from uv import find_uv_bin

from tfenv.base.packages import PipPackage
from tfenv.base.processes import follow_program, run_program
from tfenv.base.progress import Progress
from tfenv.engines.failures import require_success
from tfenv.engines.uv_program import BUILD_LIMITS, target_options
from tfenv.engines.uv_progress import progress_reader
from tfenv.engines.uv_resolver import UvResolver
from tfenv.engines.wheel_target import WheelTarget


class Destination(NamedTuple):
    """The environment of a Python, or a ``folder``.

    With a Python, that folder is laid out as a prefix. For a target, it is a site-packages.
    """

    python: Path | WheelTarget
    folder: Path | None = None

    def options(self) -> list[str]:
        if not isinstance(self.python, Path):
            return ["--target", str(self.folder), *target_options(self.python)]
        staged = ["--prefix", str(self.folder), "--link-mode=copy"] if self.folder else []
        return ["--python", str(self.python), *staged]


class Uv(UvResolver):
    @property
    def may_fetch_directly(self) -> bool:
        """Whether tfenv's own requests reach all that uv's do."""
        has_tokens = any(re.fullmatch(r"UV_\w+_TOKEN|UV_OFFLINE", name) for name in os.environ)
        return not (self._sources.offline or self._sources.pip.uses_keyring or has_tokens)

    def install(
        self,
        packages: Sequence[PipPackage],
        destination: Destination,
        addresses: Mapping[str, str],
        progress: Progress,
        only_from: Path | None = None,
    ) -> None:
        """Installs exactly these, checking each hash. ``addresses`` has those not on the index."""
        lines = []
        for package in packages:
            address = addresses.get(package.file)
            place = f" @ {address}" if address else f"=={package.version}"
            lines.append(f"{package.name}{place} --hash=sha256:{package.sha256}\n")
        # Not `uv pip sync`, which would remove what conda installed.
        arguments = ["pip", "install", "--no-deps", "--require-hashes", "-r", "locked.txt"]
        arguments += [*BUILD_LIMITS, *destination.options()]
        arguments += ["--no-index", "--find-links", str(only_from)] if only_from else []
        # A lock's source archive must not give way to a wheel that was published later.
        arguments += [f"--no-binary={p.name}" for p in packages if not p.file.endswith(".whl")]
        with self._folder({"locked.txt": "".join(lines)}) as folder:
            finished = self._run(arguments, folder, progress_reader(packages, progress))
        require_success("Installing the wheels", finished)

    def install_unhashed(
        self, requirements: Sequence[str], python: Path, programs: Sequence[str] = ()
    ) -> None:
        """For git commits and editable folders, which have no file to hash, and for repairs.

        A build finds compilers in the ``programs`` folders first.
        """
        arguments = ["pip", "install", "--no-deps", "-r", "wanted.txt", "--python", str(python)]
        with self._folder({"wanted.txt": "\n".join(requirements)}) as folder:
            finished = self._run([*arguments, *BUILD_LIMITS], folder, programs=programs)
            require_success("Installing the packages", finished)

    def unpack(self, requirement: str, python: Path, target: Path) -> None:
        """Installs one package, without its dependencies, into a folder of its own."""
        arguments = ["pip", "install", "--no-deps", requirement, "--python", str(python)]
        with self._folder({}) as folder:
            finished = self._run([*arguments, "--target", str(target), *BUILD_LIMITS], folder)
        require_success(f"Fetching {requirement}", finished)

    def uninstall(self, names: Sequence[str], python: Path) -> None:
        command = [find_uv_bin(), "pip", "uninstall", "--python", str(python), *names]
        with self._folder({}) as folder:
            finished = follow_program(command, lambda _: False, env=self._environment(), cwd=folder)
        require_success("Removing the packages", finished)

    def forget(self, names: Sequence[str]) -> None:
        """Takes these packages out of the cache."""
        command = [find_uv_bin(), "cache", "clean", "--force", *names]
        require_success("Cleaning the cache", run_program(command, env=self._environment()))

    def make_venv(self, python: Path, prefix: Path) -> None:
        arguments = ["venv", "--allow-existing", "--no-project", "--python", str(python)]
        # Here, since a pyenv shim chooses its Python by the working folder.
        finished = self._run([*arguments, str(prefix)], Path.cwd())
        require_success("Making the virtual environment", finished)

    def build_wheel(self, archive: Path, python: Path, output: Path) -> Path:
        arguments = ["build", "--wheel", str(archive), "--python", str(python), "-o", "built"]
        with self._folder({}) as folder:
            require_success(f"Building {archive.name}", self._run(arguments, folder))
            (wheel,) = folder.glob("built/*.whl")
            return Path(shutil.copyfile(wheel, output / wheel.name))
