"""An environment as its own Python sees it: the packages that it imports, and its TensorFlow."""

import json
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from packaging.version import InvalidVersion, Version

from tfenv.base.errors import OperationFailed
from tfenv.base.processes import run_program
from tfenv.base.requirements import BUILD_NAMES
from tfenv.base.textfiles import read_system_file
from tfenv.base.values import Platform
from tfenv.matrix.model import Matrix, Release
from tfenv.matrix.published.wheel_facts import says_cuda_build, stated_version
from tfenv.matrix.tf1 import Tf1Layer, load_tf1_layer
from tfenv.prefix.cuda import CudaRequirements, cuda_requirements
from tfenv.prefix.packages import Distribution, distributions_in
from tfenv.prefix.prefix import Prefix
from tfenv.probes import probe_path


class Installation:
    """Asks ``python``, started with the variables ``env``, where it finds its packages."""

    def __init__(
        self, python: Path, env: Mapping[str, str], platform: Platform, matrix: Matrix
    ) -> None:
        self.python, self.env, self.platform, self.matrix = python, env, platform, matrix
        facts = json.loads(self._ask_python())
        self.version = Version(re.sub(r"[^0-9.].*", "", facts["version"]))
        self.prefix = Prefix(Path(facts["prefix"]).resolve(), python)
        self.import_path = [Path(folder).resolve() for folder in facts["path"]]
        self.user_site = Path(facts["user_site"]).resolve() if facts["user_site"] else None
        self.bits: int = facts["bits"]
        self.processor: str = facts["processor"]
        self.has_startup: bool = facts["has_startup"]

    @cached_property
    def distributions(self) -> list[Distribution]:
        return distributions_in(dict.fromkeys(self.import_path))

    @cached_property
    def packages(self) -> dict[str, Distribution]:
        """The copy of each that Python imports."""
        return {each.name: each for each in reversed(self.distributions)}

    def version_of(self, name: str) -> Version | None:
        try:
            return Version(self.packages[name].version)
        except (KeyError, InvalidVersion):
            return None

    @cached_property
    def site(self) -> Path | None:
        """The folder from which TensorFlow is imported."""
        return next((each for each in self.import_path if (each / "tensorflow").is_dir()), None)

    @cached_property
    def builds(self) -> list[Distribution]:
        """The packages that wrote TensorFlow's files there, the last one first."""
        named = [each for each in self.distributions if BUILD_NAMES.fullmatch(each.name)]
        real = [each for each in named if each.info.parent == self.site and self._has_files(each)]
        return sorted(real, key=_installed_at, reverse=True)

    @cached_property
    def tensorflow(self) -> Version | None:
        number = self.builds and re.match(r"\d+\.\d+\.\d+(\.post\d)?", self.builds[0].version)
        return Version(number[0]) if number else None

    @property
    def release(self) -> Release | None:
        return self.matrix.releases.get(self.tensorflow) if self.tensorflow else None

    @cached_property
    def tf1_layer(self) -> Tf1Layer | None:
        return load_tf1_layer(self.matrix.folder) if self.prefix.has_tf1_layer else None

    @cached_property
    def core(self) -> Path | None:
        """TensorFlow's folder. 1.15 to 2.1 keep their files in a second one."""
        folders = (self.site / name for name in ("tensorflow_core", "tensorflow") if self.site)
        return next((folder for folder in folders if (folder / "python").is_dir()), None)

    @property
    def is_cuda_build(self) -> bool:
        says = says_cuda_build(self._build_info)
        if says is None:
            return any(build.name == "tensorflow-gpu" for build in self.builds[:1])
        return says

    @cached_property
    def required(self) -> CudaRequirements | None:
        """What its CUDA build requires, also where a CPU build has overwritten that."""
        versions = [build.version for build in self.builds if build.name == "tensorflow-gpu"]
        version = str(self.tensorflow) if self.is_cuda_build else "".join(versions[:1])
        cuda, cudnn = (stated_version(self._build_info, name) for name in ("cuda", "cudnn"))
        is_conda = any(build.installer == "conda" for build in self.builds[:1])
        return cuda_requirements(self.matrix, self.platform, version, cuda, cudnn, is_conda)

    @cached_property
    def _build_info(self) -> str:
        return read_system_file(self.core / "python/platform/build_info.py") if self.core else ""

    def _has_files(self, build: Distribution) -> bool:
        """Some only depend on the package that has them."""
        is_stub = build.name == "tensorflow-gpu" and build.version == self.matrix.empty_gpu_version
        if is_stub or build.is_placeholder:
            return False
        listing = read_system_file(build.info / "RECORD")
        return not listing or bool(re.search(r"(?m)^tensorflow(_core)?/", listing))

    def _ask_python(self) -> str:
        try:
            command = [self.python, probe_path("interpreter")]
            finished = run_program(command, timeout=60, env=self.env)
            if answer := re.search(r"(?m)^tfenv:(\{.*\})$", finished.output):
                return answer[1]
            said = finished.errors.strip().rpartition("\n")[2] or "it gave no answer"
        except OSError as error:
            said = str(error.strerror)
        hint = "PYTHONHOME may be set, or the environment was moved. `tfenv create` builds another."
        raise OperationFailed("python-broken", f"{self.python} does not start: {said}", [hint])


def _installed_at(build: Distribution) -> int:
    record = build.info / "RECORD"
    return (record if record.exists() else build.info).stat().st_mtime_ns
