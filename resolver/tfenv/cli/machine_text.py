"""A machine, for people."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tfenv.cli.output import field, styled
from tfenv.machine.model import Machine

if TYPE_CHECKING:
    from tfenv.cluster.describing import Asked


def node_lines(asked: "Sequence[Asked]") -> Iterator[str]:
    for index, (kind, machine, error) in enumerate(asked):
        yield from ([""] if index else []) + [styled(str(kind), "bold")]
        yield from machine_lines(machine) if machine else field("Not reached", str(error))


def machine_lines(machine: Machine) -> Iterator[str]:
    system = [str(machine.platform)]
    system += [f"glibc {machine.glibc}"] if machine.glibc else []
    system += [] if machine.avx is None else ["AVX" if machine.avx else "no AVX"]
    system += ["an x86 Python under Rosetta"] if machine.translated else []
    yield from field("Platform", ", ".join(system))
    for index, gpu in enumerate(machine.gpus):
        about = [gpu.name, f"capability {gpu.capability or 'unknown'}"]
        about += [f"{gpu.memory_mib} MiB"] if gpu.memory_mib else []
        about += [] if gpu.mig_instances is None else [f"MIG instances: {gpu.mig_instances}"]
        about += ["no virtual memory management"] if gpu.lacks_virtual_memory else []
        yield from field(f"GPU {index}", ", ".join(about))
    if not machine.gpus:
        yield from field("GPU", "none named" if machine.problems else "no NVIDIA GPU")
    yield from field("Other GPU", *machine.other_gpus)
    if machine.driver or machine.driver_cuda:
        cuda = f", runs CUDA up to {machine.driver_cuda}" if machine.driver_cuda else ""
        method = f" (from {machine.detected_by})" if machine.detected_by else ""
        yield from field("Driver", f"{machine.driver or 'unknown'}{cuda}{method}")
    toolkits = [f"{kit.version or 'unknown version'} in {kit.path}" for kit in machine.toolkits]
    yield from field(
        "System CUDA", *toolkits, *["(tfenv does not need or use it)"][: len(toolkits)]
    )
    yield from field("Conda", *(f"{e.name} {e.version or ''} at {e.path}" for e in machine.engines))
    yield from field("Assumed", *machine.assumed)
    for problem in machine.problems:
        yield from field("Problem", f"{problem.message} [{problem.code}]", problem.remedy)
