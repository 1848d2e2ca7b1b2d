"""Installing, removing and building wheels with uv."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from uv import find_uv_bin

from tfenv.base.packages import PipPackage
from tfenv.base.processes import follow_program, run_program
from tfenv.base.progress import Progress
from tfenv.engines.failures import require_success
from tfenv.engines.uv_program import BUILD_LIMITS, target_options
from tfenv.engines.uv_progress import progress_reader
from tfenv.engines.uv_resolver import UvResolver
from tfenv.engines.wheel_target import WheelTarget


class Uv(UvResolver):
    def install(
        self,
        packages: Sequence[PipPackage],
        python: Path | WheelTarget,
        addresses: Mapping[str, str],
        progress: Progress,
        folder_for_target: Path | None = None,
    ) -> None:
        """Installs exactly these, checking each hash. ``addresses`` has those not on the index."""
        lines = []
        for package in packages:
            address = addresses.get(package.file)
            place = f" @ {address}" if address else f"=={package.version}"
            lines.append(f"{package.name}{place} --hash=sha256:{package.sha256}\n")
        # Not `uv pip sync`, which would remove what conda installed.
        arguments = ["pip", "install", "--no-deps", "--require-hashes", "-r", "locked.txt"]
        arguments += BUILD_LIMITS
        if isinstance(python, Path):
            arguments += ["--python", str(python)]
        else:
            arguments += ["--target", str(folder_for_target), *target_options(python)]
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
