"""Candidates, and what the rules say about them."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from packaging.version import Version

from tfenv.base.packages import CondaPackage
from tfenv.base.requirements import Dependency
from tfenv.base.values import Platform
from tfenv.machine.model import Machine
from tfenv.matrix.model import (
    Build,
    Framework,
    Library,
    LibrarySet,
    Matrix,
    MetalPlugin,
    PluginDevice,
    Release,
)
from tfenv.matrix.tf1 import StandaloneKeras, Tf1Layer
from tfenv.request.spec import MergedRequirement, Spec, merged_requirements

# "ignored" is a rejection that --ignore-rule turned into a warning.
Level = Literal["note", "ignored", "risk", "reject"]


class Remark(NamedTuple):
    code: str
    level: Level
    message: str

    def as_rejection(self, release: object) -> dict[str, str]:
        return {"tensorflow": str(release), "rule": self.code, "message": self.message}


class ResolverFacts(NamedTuple):
    """What an earlier lock chose, and what was found out since the request was made.

    ``offered`` are the channels' builds, and ``unsolved`` the requirements for them that conda
    could not solve. ``installed`` are the Pythons on this machine.
    ``ceiling`` and ``implied`` are what the added packages require in their turn, and
    ``wheel_pythons`` pairs some of them with the Pythons that they have wheels for. They could not
    be resolved with the ``conflicting`` lines. ``archives`` name those that need their source.
    ``build_pythons`` pairs an archive that did not build with the Pythons on which it may.
    """

    release: Version | None = None
    python: Version | None = None
    conda_build: str | None = None
    offered: tuple[CondaPackage, ...] | None = None
    unsolved: tuple[str, ...] = ()
    installed: tuple[Version, ...] | None = None
    surveyed: bool = False
    ceiling: tuple[Version, str] | None = None
    implied: tuple[Dependency, ...] = ()
    wheel_pythons: tuple[tuple[Dependency, tuple[Version, ...]], ...] = ()
    conflicting: tuple[Version, ...] = ()
    archives: tuple[str, ...] = ()
    build_pythons: tuple[tuple[str, tuple[Version, ...]], ...] = ()


class LayerChoice(NamedTuple):
    """The TensorFlow 1 layer on ``release``, which has its limits. ``remarks`` go to the plan."""

    layer: Tf1Layer
    release: Release
    keras: StandaloneKeras | None
    remarks: tuple[Remark, ...]

    @property
    def requirements(self) -> tuple[str, ...]:
        return (*self.layer.requires, *(self.layer.keras_requires if self.keras else ()))

    def to_json(self) -> dict[str, str | None]:
        keras = self.keras and str(self.keras.version)
        return {"version": str(self.layer.version), "keras": keras}


class Target(NamedTuple):
    """All that a rule may look at, besides the candidate. Nothing in it is left unstated."""

    matrix: Matrix
    spec: Spec
    machines: tuple[Machine, ...]
    platform: Platform
    accelerator: str
    facts: ResolverFacts = ResolverFacts()
    tf1: LayerChoice | None = None

    @property
    def uses_cuda(self) -> bool:
        return self.accelerator == "cuda"

    @property
    def uses_gpu(self) -> bool:
        return self.accelerator != "cpu"

    @property
    def plugin_device(self) -> PluginDevice | None:
        return self.matrix.plugin_device(self.platform) if self.uses_gpu else None

    def plugin_for(self, release: Release) -> MetalPlugin | None:
        return release.metal if self.plugin_device else None

    @property
    def capabilities(self) -> list[Version]:
        return [gpu.capability for m in self.machines for gpu in m.used_gpus if gpu.capability]

    @property
    def oldest_glibc(self) -> Version | None:
        return min((machine.glibc for machine in self.machines if machine.glibc), default=None)

    @property
    def cpu_level(self) -> int:
        return min(machine.usable_cpu_level for machine in self.machines)

    def wanted(self, python: Version) -> Mapping[str, MergedRequirement]:
        implied = self.facts.implied
        if self.tf1:  # They were found beside another TensorFlow than its base.
            implied = tuple(
                n for n in implied if n.name not in ("numpy", *self.tf1.layer.base_packages)
            )
        needs = self.spec.needs + implied
        return merged_requirements(needs, self.spec.loosen, python, self.platform) if needs else {}

    def tensorflow_text(self, release: Release) -> str:
        if self.tf1:
            return f"TensorFlow {release.version} with the TensorFlow 1 layer"
        return f"TensorFlow {release.version}{self.spec.cited('tensorflow')}"


class Candidate(NamedTuple):
    release: Release
    build: Build
    python: Version
    cuda: LibrarySet | None
    conda_build: str | None
    beside: Framework | None = None

    @property
    def libraries(self) -> tuple[Library, ...]:
        return self.cuda.members if self.cuda else ()

    @property
    def requirement(self) -> str:
        """TensorFlow itself, as its installer is asked for it."""
        if self.conda_build:
            return f"{self.build.package}={self.release.version}={self.conda_build}"
        if self.build.location:
            return f"{self.build.package} @ {self.build.location}"
        return f"{self.build.package}=={self.release.version}"

    def conda_origins(self) -> list[tuple[str, tuple[str, ...]]]:
        """Each conda package that only some channels have, with those channels."""
        own = [(self.requirement, (self.build.conda.channel,))] if self.build.conda else []
        return [*own, *((spec, lib.channels) for lib in self.libraries for spec in lib.conda)]


class Evaluation(NamedTuple):
    """The best candidate of a release with its remarks, or only why there is none."""

    release: Release
    candidate: Candidate | None
    remarks: tuple[Remark, ...]

    def at(self, level: Level) -> list[Remark]:
        return [remark for remark in self.remarks if remark.level == level]

    @property
    def works(self) -> bool:
        return not self.at("reject")

    @property
    def is_safe(self) -> bool:
        return self.works and not self.at("risk")

    @property
    def objection(self) -> Remark:
        """The first reason to prefer another release."""
        return (self.at("reject") or self.at("risk") or self.remarks)[0]
