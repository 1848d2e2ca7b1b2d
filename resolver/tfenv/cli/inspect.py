"""The flags and the text of tfenv inspect."""

from collections.abc import Iterator

from tfenv.cli.flags import AS_JSON, command
from tfenv.cli.output import field, show, styled
from tfenv.cli.progress import LoggedProgress
from tfenv.commands.context import Context
from tfenv.commands.inspect import inspect_machine
from tfenv.machine.model import Machine
from tfenv.request.options import Options


@command("machines", "gpus", "driver", "glibc", "platform", "ignore_gpus", "on", "srun", "matrices")
def main(options: Options, as_json: bool = AS_JSON) -> None:
    """Describe this machine, or the one given.

    tfenv inspect --json > laptop.json
    """
    if not options.on:
        machine = inspect_machine(options)
        show(machine.to_json(), _machine_lines(machine), as_json)
        return
    machines = Context(options, progress=LoggedProgress()).machines
    first, answers = machines.read(options)[0], machines.nodes(options)
    lines = []
    for kind, found, error in answers:
        lines += ["", styled(str(kind), "bold")]
        lines += _machine_lines(found) if found else field("Not reached", str(error))
    show({**first.to_json(), "nodes": [each.to_json() for each in answers]}, lines[1:], as_json)


def _machine_lines(machine: Machine) -> Iterator[str]:
    system = [
        str(machine.platform),
        machine.glibc and f"glibc {machine.glibc}",
        {True: "AVX", False: "no AVX", None: ""}[machine.avx],
        machine.translated and "an x86 Python under Rosetta",
    ]
    yield from field("Platform", ", ".join(part for part in system if part))
    for index, gpu in enumerate(machine.gpus):
        about = [
            f"{gpu.name}, capability {gpu.capability or 'unknown'}",
            gpu.memory_mib and f"{gpu.memory_mib} MiB",
            gpu.mig_instances is not None and f"MIG instances: {gpu.mig_instances}",
            gpu.lacks_virtual_memory and "no virtual memory management",
        ]
        yield from field(f"GPU {index}", ", ".join(part for part in about if part))
    if not machine.gpus:
        yield from field("GPU", "none named" if machine.problems else "no NVIDIA GPU")
    yield from field("Other GPU", *machine.other_gpus)
    if machine.driver or machine.driver_cuda:
        cuda = f", runs CUDA up to {machine.driver_cuda}" if machine.driver_cuda else ""
        method = f" (from {machine.detected_by})" if machine.detected_by else ""
        yield from field("Driver", f"{machine.driver or 'unknown'}{cuda}{method}")
    if machine.toolkits:
        toolkits = [f"{kit.version or 'unknown version'} in {kit.path}" for kit in machine.toolkits]
        yield from field("System CUDA", *toolkits, "(tfenv does not need or use it)")
    yield from field("Conda", *(f"{e.name} {e.version or ''} at {e.path}" for e in machine.engines))
    yield from field("Assumed", *machine.assumed)
    for problem in machine.problems:
        yield from field("Problem", f"{problem.message} [{problem.code}]", problem.remedy)
