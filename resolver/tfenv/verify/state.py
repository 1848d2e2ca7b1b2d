"""What is to be verified, and what the checks have found so far."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from tfenv.machine.cluster.nodes import Node
from tfenv.machine.driver import ask_driver
from tfenv.machine.model import Gpu, Machine
from tfenv.matrix.model import Matrix, PluginDevice
from tfenv.prefix.cuda import CudaRequirements
from tfenv.prefix.prefix import Prefix
from tfenv.verify.causes import failed_with
from tfenv.verify.report import Check
from tfenv.verify.session import Session

CPU = "/device:CPU:0"


class Workload(NamedTuple):
    """With ``data``, the files of Fashion-MNIST, the long checks run too."""

    prefix: Prefix
    matrix: Matrix
    timeout: float
    on_cpu: bool = False
    data: dict[str, Path] | None = None

    @property
    def variables(self) -> dict[str, str]:
        hidden = {"CUDA_VISIBLE_DEVICES": "-1"} if self.on_cpu else {}
        # On a node, a check that crashed would leave the build marked as in use.
        return {"TF_FORCE_GPU_ALLOW_GROWTH": "true", "TFENV_NOT_A_JOB": "1", **hidden}


@dataclass(slots=True, kw_only=True)
class VerifyState:
    """Without ``node``, the session is on this machine. ``faults`` are what the GPU rules say."""

    workload: Workload
    machine: Machine
    session: Session
    node: Node | None = None
    imported: dict[str, Any] = field(default_factory=dict)
    required: CudaRequirements | None = None
    faults: dict[str, str] = field(default_factory=dict)
    lacks_driver: bool = False
    driver_sees: tuple[Gpu, ...] = ()
    gpus: int = 0
    has_started: bool = False
    why_no_xla: str | None = None

    @property
    def matrix(self) -> Matrix:
        return self.workload.matrix

    @property
    def env(self) -> Mapping[str, str]:
        return self.node.variables if self.node else self.session.env

    @property
    def plugin_device(self) -> PluginDevice | None:
        return self.matrix.plugin_device(self.machine.platform)

    @property
    def uses_cuda(self) -> bool:
        return bool(self.imported.get("is_cuda_build")) and not self.workload.on_cpu

    @property
    def has_gpu(self) -> bool:
        return bool(self.machine.gpus or self.machine.problems or self.plugin_device)

    @property
    def devices(self) -> list[str]:
        """Where kernels run: on every listed GPU, or else on the CPU."""
        return [f"/device:GPU:{index}" for index in range(self.gpus)] or [CPU]

    @property
    def device_names(self) -> str:
        return ", ".join(map(short_name, self.devices))

    def free_gpu_mib(self) -> int | None:
        """On the fullest card, once the workload has let go of it. None where that is not told."""
        if self.node:
            free = self.node.free_mib[1:]
        else:
            self.session.close()
            free = ask_driver().free_mib
        return min((mib for mib in free if mib is not None), default=None)

    def failure(self, name: str, detail: str, code: str, facts: Any = None) -> Check:
        return failed_with(name, detail, code, self.matrix)._replace(facts=facts)

    def place(self, path: Path | str) -> str:
        """A path, made short where it lies inside the environment."""
        prefix = self.imported.get("prefix", "")
        inside = prefix and Path(path).is_relative_to(prefix)
        return "the environment" if inside else str(Path(path).parent)


def short_name(device: str) -> str:
    return device.removeprefix("/device:")
