"""A machine, as far as TensorFlow cares."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from packaging.version import Version

from tfenv.base.values import DriverVersion, Platform, text_or_none

# Every desktop and server processor since about 2015 has it. A lock asks for no more.
USUAL_CPU_LEVEL = 3
_FAULT_OF_PROBLEM = {
    "driver-missing": "driver-missing",
    "driver-not-loaded": "driver-not-loaded",
    "driver-library-mismatch": "driver-library-mismatch",
    "driver-stub": "stale-library-path",
}


class Gpu(NamedTuple):
    """``mig_instances`` is None where the card is not divided by MIG."""

    name: str
    capability: Version | None
    memory_mib: int | None = None
    ignored: bool = False
    lacks_virtual_memory: bool = False
    multiprocessors: int | None = None
    mig_instances: int | None = None

    def __str__(self) -> str:
        named_by_capability = self.capability is None or str(self.capability) in self.name
        return self.name if named_by_capability else f"{self.name} ({self.capability})"


class Problem(NamedTuple):
    """A reason why the machine's GPU cannot be used as it is."""

    code: str
    message: str
    remedy: str

    @property
    def fault(self) -> str:
        """Its code among the known faults."""
        return _FAULT_OF_PROBLEM.get(self.code, "driver-error")


class Installed(NamedTuple):
    name: str
    version: str | None
    path: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Machine:
    platform: Platform
    glibc: Version | None = None
    avx: bool | None = None
    cpu_level: int | None = None  # The 3 of x86-64-v3.
    translated: bool = False
    driver: DriverVersion | None = None
    driver_cuda: str | None = None
    gpus: tuple[Gpu, ...] = ()
    other_gpus: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()
    toolkits: tuple[Installed, ...] = ()
    engines: tuple[Installed, ...] = ()
    detected_by: str | None = None
    assumed: tuple[str, ...] = ()
    on: str | None = None  # What --on said, where it was asked that way.

    @property
    def used_gpus(self) -> tuple[Gpu, ...]:
        return tuple(gpu for gpu in self.gpus if not gpu.ignored)

    @property
    def usable_cpu_level(self) -> int:
        """The highest level that packages for this machine may need."""
        unstated = 1 if self.avx is False else USUAL_CPU_LEVEL
        return min(self.cpu_level or unstated, USUAL_CPU_LEVEL)

    @property
    def has_no_mig_instance(self) -> bool:
        """Whether MIG leaves CUDA nothing to run on."""
        counts = [gpu.mig_instances for gpu in self.gpus]
        return bool(counts) and all(count == 0 for count in counts)

    @property
    def ignored_labels(self) -> list[str]:
        """The ignored cards by name, with a number where only some of like cards are ignored."""
        used = {gpu.name for gpu in self.used_gpus}
        ignored = [(gpu, label) for gpu, label in self._numbered() if gpu.ignored]
        return [label if gpu.name in used else gpu.name for gpu, label in ignored]

    def ignoring(self, labels: Collection[str]) -> "Machine":
        """The machine with those cards ignored, unless that would leave none."""
        gpus = tuple(
            gpu._replace(ignored=gpu.name in labels or label in labels)
            for gpu, label in self._numbered()
        )
        return self if all(gpu.ignored for gpu in gpus) else replace(self, gpus=gpus)

    def hiding_variables(self, env: Mapping[str, str]) -> dict[str, str]:
        """The variables that hide the ignored cards, unless ``env`` has chosen cards."""
        if self.used_gpus == self.gpus or "CUDA_VISIBLE_DEVICES" in env:
            return {}
        visible = [str(index) for index, gpu in enumerate(self.gpus) if not gpu.ignored]
        return {"CUDA_DEVICE_ORDER": "PCI_BUS_ID", "CUDA_VISIBLE_DEVICES": ",".join(visible)}

    def _numbered(self) -> list[tuple[Gpu, str]]:
        names = [gpu.name for gpu in self.gpus]
        return [(g, f"{g.name} #{names[:n].count(g.name)}") for n, g in enumerate(self.gpus)]

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": True,
            "platform": str(self.platform),
            "wsl": self.platform is Platform.WSL2,
            "glibc": text_or_none(self.glibc),
            "avx": self.avx,
            "cpu_level": self.cpu_level,
            "rosetta": self.translated,
            "driver": text_or_none(self.driver),
            "cuda": self.driver_cuda,
            "gpus": [
                {
                    "name": gpu.name,
                    "compute_capability": text_or_none(gpu.capability),
                    "memory_mib": gpu.memory_mib,
                    "lacks_virtual_memory": gpu.lacks_virtual_memory,
                    "mig_instances": gpu.mig_instances,
                }
                for gpu in self.gpus
            ],
            "other_gpus": list(self.other_gpus),
            "toolkits": [toolkit._asdict() for toolkit in self.toolkits],
            "engines": [engine._asdict() for engine in self.engines],
            "detected_by": self.detected_by,
            "on": self.on,
            "assumed": list(self.assumed),
            "problems": [problem._asdict() for problem in self.problems],
        }

    def summary(self) -> str:
        """One line, in which identical cards are counted."""
        names = [f"{gpu}, ignored" if gpu.ignored else str(gpu) for gpu in self.gpus]
        cards = [f"{names.count(n)} x {n}" if names.count(n) > 1 else n for n in names]
        parts = [" + ".join(dict.fromkeys(cards))] if cards else []
        if not cards and not self.platform.is_mac and not self.problems:
            parts.append("no NVIDIA GPU")
        if self.driver:
            parts.append(f"driver {self.driver}")
        parts.append(str(self.platform))
        if self.glibc:
            parts.append(f"glibc {self.glibc}")
        return ", ".join(parts)
