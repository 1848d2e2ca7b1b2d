"""The machines that the flags describe."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, TypeVar

from tfenv.base.errors import BadInput, OperationFailed, did_you_mean
from tfenv.base.progress import Progress
from tfenv.base.values import Platform, parse_driver, parse_glibc, parse_platform
from tfenv.machine import described
from tfenv.machine.driver import DriverAnswer
from tfenv.machine.gpu_names import find_models, parse_gpu
from tfenv.machine.live import local_machine
from tfenv.machine.model import Machine
from tfenv.machine.other_vendors import is_other_vendor
from tfenv.matrix.model import Matrix
from tfenv.request.options import Options

if TYPE_CHECKING:
    from tfenv.machine.cluster.nodes import NodeAnswer

LOCAL = "local"
T = TypeVar("T")


class MachineReader:
    """Reads each file, and asks the driver and each node, at most once."""

    def __init__(self, matrix: Matrix, progress: Progress, driver: DriverAnswer | None) -> None:
        self._matrix, self._progress, self._driver = matrix, progress, driver
        self._ask_nodes = cache(self._ask)
        self._read_file = cache(lambda path: described.read_machine_file(path, matrix))

    @cached_property
    def local(self) -> Machine:
        return local_machine(self._matrix, self._driver)

    def nodes(self, options: Options) -> "list[NodeAnswer]":
        return self._ask_nodes(tuple(options.on), tuple(options.srun)) if options.on else []

    def read(self, options: Options, recorded: Sequence[Machine] = ()) -> tuple[Machine, ...]:
        """Files and --gpu replace the recorded machines. The other flags amend what is there."""
        machines = [self.local if p == LOCAL else self._read_file(p) for p in options.machines]
        machines += self._usable_nodes(options)
        is_live = not (machines or options.gpus or recorded)
        if options.gpus:
            # The cards complete a pasted text that does not tell them, or make a machine.
            incomplete = [m for m in machines if not self._names_its_gpus(m)]
            base = incomplete[0] if incomplete else described.on_host_platform()
            others = tuple(filter(is_other_vendor, options.gpus))
            gpus = tuple(parse_gpu(n, self._matrix.gpus) for n in options.gpus if n not in others)
            machines = [m for m in machines if m is not base]
            machines.append(_amended(replace(base, gpus=gpus, other_gpus=others), options))
        else:
            machines = [_amended(m, options) for m in machines or recorded or [self.local]]
        if not is_live:
            machines = [described.identify_gpus(m, self._matrix) for m in machines]
        machines = _with_ignored([*map(described.with_host_glibc, machines)], options.ignore_gpus)
        for path in options.add_machines:
            (added,) = self.read(Options(machines=[path]))
            if added.summary() not in map(Machine.summary, machines):
                machines.append(added)
        return tuple(machines)

    def _ask(self, targets: Sequence[str], srun: Sequence[str]) -> "list[NodeAnswer]":
        from tfenv.machine.cluster.nodes import ask_nodes

        answers = ask_nodes(targets, srun, self._matrix, self._progress)
        for kind, machine, _ in answers:
            for problem in machine.problems if machine else ():
                self._progress.remark(f"{kind} cannot use its GPU: {problem.message}")
        return answers

    def _usable_nodes(self, options: Options) -> list[Machine]:
        """One whose driver is broken is left out like a dead one, unless there is no other."""
        asked = self.nodes(options)
        machines = [each.machine for each in asked if each.machine]
        if asked and not machines:
            reasons = [f"{each.kind}: {each.error}." for each in asked]
            raise OperationFailed("nodes-unreachable", "No node gave an answer.", reasons)
        return list(dict.fromkeys([m for m in machines if not m.problems] or machines))

    def _names_its_gpus(self, machine: Machine) -> bool:
        if not machine.gpus:
            return machine.detected_by != "nvidia-smi"
        unknown = [find_models(g.name, self._matrix.gpus) for g in machine.gpus if not g.capability]
        return all(len({model.capability for model in models}) == 1 for models in unknown)


def _amended(machine: Machine, options: Options) -> Machine:
    if options.platform is not None:
        machine = _moved(machine, _flag("platform", options.platform, parse_platform))
        if machine.platform.is_mac and not all(map(is_other_vendor, options.gpus)):
            raise BadInput("bad-flag", f"TensorFlow uses no NVIDIA GPU on {machine.platform}.")
    if options.driver is not None and not machine.platform.is_mac:
        driver = _flag("driver", options.driver, parse_driver)
        assumed = _no_longer_assumed(machine, "driver")
        machine = replace(machine, driver=driver, driver_cuda=None, problems=(), assumed=assumed)
    if options.glibc is not None and machine.platform.has_glibc:
        glibc = _flag("glibc", options.glibc, parse_glibc)
        machine = replace(machine, glibc=glibc, assumed=_no_longer_assumed(machine, "glibc"))
    return machine


def _moved(machine: Machine, platform: Platform) -> Machine:
    """The same cards under another system, such as WSL2 on a Windows laptop."""
    if platform is machine.platform:
        return replace(machine, assumed=_no_longer_assumed(machine, "platform"))
    if platform.is_mac:
        return Machine(platform=platform)
    guessed = any(note.startswith("platform") for note in machine.assumed)
    keeps_driver = guessed or platform.driver_family == machine.platform.driver_family
    is_assumed = machine.gpus and not guessed
    return Machine(
        platform=platform,
        avx=machine.avx,
        cpu_level=machine.cpu_level,
        gpus=machine.gpus,
        other_gpus=machine.other_gpus,
        driver=machine.driver if keeps_driver else None,
        driver_cuda=machine.driver_cuda if keeps_driver else None,
        problems=machine.problems if keeps_driver else (),
        detected_by=machine.detected_by,
        assumed=(f"the cards of the {machine.platform} machine",) if is_assumed else (),
    )


def _no_longer_assumed(machine: Machine, subject: str) -> tuple[str, ...]:
    return tuple(note for note in machine.assumed if not note.startswith(subject))


def _with_ignored(machines: list[Machine], numbers: Sequence[int]) -> list[Machine]:
    """GPUs are numbered from 0, as nvidia-smi does, and on through further machines."""
    total = sum(len(machine.gpus) for machine in machines)
    for number in numbers:
        if not 0 <= number < total:
            have = f"they are numbered 0 to {total - 1}" if total else "there is no GPU"
            raise BadInput("unknown-gpu", f"--ignore-gpu {number}: {have}.")
    marked, first = [], 0
    for machine in machines:
        numbered = enumerate(machine.gpus, start=first)
        gpus = tuple(gpu._replace(ignored=gpu.ignored or n in numbers) for n, gpu in numbered)
        if gpus and all(gpu.ignored for gpu in gpus):
            message = "Every GPU of a machine would be ignored."
            raise BadInput("bad-flag", message, ["Use --cpu for an environment without a GPU."])
        marked.append(replace(machine, gpus=gpus))
        first += len(gpus)
    return marked


def _flag(name: str, text: str, parse: Callable[[str], T]) -> T:
    try:
        return parse(text)
    except ValueError as error:
        near = did_you_mean(text, [str(platform) for platform in Platform])
        hints = near if name == "platform" else []
        raise BadInput(f"malformed-{name}", f"--{name}: {error}.", hints) from None
