"""The environment that doctor examines, on its machine, and what a check says about it."""

from collections.abc import Mapping
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from tfenv.base.values import shell_word
from tfenv.faults.catalogue import Finding, load_catalogue
from tfenv.faults.change import CREATE
from tfenv.machine.model import Machine
from tfenv.matrix.model import Matrix
from tfenv.prefix.installation import Installation
from tfenv.solve.installed import gpu_faults


class Repair(NamedTuple):
    """``install`` has requirements, for whichever installer owns each, and ``libraries`` NVIDIA's.

    ``build`` is the one TensorFlow to put in place of all that are there.
    """

    install: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    build: str | None = None
    startup: bool = False


class CheckResult(NamedTuple):
    finding: Finding
    repair: Repair | None = None

    def changed(self, **fields: str | None) -> "CheckResult":
        return self._replace(finding=self.finding._replace(**fields))  # type: ignore[arg-type]


class Subject(Installation):
    def __init__(
        self, python: Path, env: Mapping[str, str], machine: Machine, matrix: Matrix
    ) -> None:
        super().__init__(python, env, machine.platform, matrix)
        self.machine = machine
        self.is_system = not self.prefix.is_environment
        record = self.prefix.record
        self.cpu_asked = bool(record and record.cpu_asked)
        self.wants_gpu = bool(machine.gpus or machine.problems) and not self.cpu_asked

    @property
    def name_here(self) -> str | None:
        """Its name, if tfenv built it for the project in the current folder."""
        record = self.prefix.record
        return record.name if record and Path(record.project) == Path.cwd().resolve() else None

    @property
    def create_command(self) -> str:
        """The start of one that builds this environment again, or a copy, with other flags."""
        if name := self.name_here:
            return f"{CREATE} {name}"
        return CREATE if self.is_system else f"{CREATE} --from {shell_word(str(self.prefix))}"

    def has_module(self, name: str) -> bool:
        """A bare folder of that name, as a removed package leaves, does not count."""
        found = PathFinder.find_spec(name, [str(folder) for folder in self.import_path])
        return bool(found and found.origin)

    def gpu_faults(self, **versions: Version) -> dict[str, str]:
        """What the GPU rules say, given the ``cudnn`` or the ``ptxas`` that was found."""
        if not self.required:
            return {}
        return gpu_faults(self.required, self.machine, self.matrix, **versions)

    def found(
        self, code: str, message: str | None = None, repair: Repair | None = None
    ) -> CheckResult:
        """The known fault with this code. ``message`` replaces its own."""
        release = self.release.version if self.release else None
        finding = load_catalogue(self.matrix.folder).finding(code, message, release)
        return CheckResult(finding, repair)
