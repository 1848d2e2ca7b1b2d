"""Joining the flags, tfenv.toml and the machines into one request."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from tfenv.errors import BadInput, OperationFailed, did_you_mean
from tfenv.machine import described
from tfenv.machine.driver import DriverAnswer
from tfenv.machine.gpu_names import find_models, parse_gpu
from tfenv.machine.live import local_machine
from tfenv.machine.model import Machine
from tfenv.machine.other_vendors import is_other_vendor
from tfenv.matrix.model import Matrix
from tfenv.progress import SILENT, Progress
from tfenv.request.options import Options
from tfenv.request.project import WISH_FILE, Project
from tfenv.request.updating import updated_wish
from tfenv.request.wish import Request, Wish
from tfenv.request.wishfile import read_wish_file
from tfenv.sources.model import Sources
from tfenv.sources.settings import SourceFlags, add_project_places, find_sources
from tfenv.values import Platform, parse_driver, parse_glibc, parse_platform

if TYPE_CHECKING:
    from tfenv.cluster.describing import Asked
    from tfenv.projects.importing import Importer
    from tfenv.projects.model import Account

LOCAL = "local"
T = TypeVar("T")


class Inputs:
    """Reads each file and asks the driver at most once, however many requests are tried."""

    def __init__(
        self,
        project: Project,
        matrix: Matrix,
        progress: Progress = SILENT,
        driver: DriverAnswer | None = None,
    ) -> None:
        self.project = project
        self._progress = progress
        self._driver = driver
        self._asked = cache(self._ask_nodes)
        self.matrix = matrix
        self._wheel_matrices: dict[str, Matrix] = {}
        self._importer = cache(self._read_project)
        self.saved = cache(self._read_saved)
        self._machine_file = cache(lambda path: described.read_machine_file(path, matrix))

    @cached_property
    def local(self) -> Machine:
        return local_machine(self.matrix, self._driver)

    def request(self, options: Options) -> Request:
        name = self.project.choose(options.name)
        saved = self.saved(name)
        machines = self.machines(options, saved.machines if saved else ())
        for path in options.add_machines:
            (added,) = self.machines(Options(machines=[path]))
            is_new = added.summary() not in (machine.summary() for machine in machines)
            machines += (added,) if is_new else ()
        wish, account = saved.wish if saved else Wish(), None
        if options.from_paths:
            wish, account = self._with_project(wish, options, machines)
        elif options.extras:
            raise BadInput("bad-flag", "--extra names a part of the project that --from reads.")
        wish = updated_wish(wish, options, self.project.root, self.matrix)
        for machine in machines:
            unnamed = machine.detected_by == "nvidia-smi" and machine.driver and not machine.gpus
            if (unnamed or (options.driver and not any(m.gpus for m in machines))) and not wish.cpu:
                message = f"There is a driver, {machine.driver}, but no GPU to plan for."
                raise BadInput("no-gpu-named", message, ['Name it, as in --gpu "RTX 3060".'])
        return Request(name=name, wish=wish, machines=machines, account=account)

    def nodes(self, options: Options) -> "list[Asked]":
        return self._asked(tuple(options.on), tuple(options.srun)) if options.on else []

    def sources(self, options: Options, wish: Wish | None = None) -> Sources:
        flags = SourceFlags(options.mirror, options.conda_mirror, options.index_url)
        sources = find_sources(flags, self.project.root, self.matrix.folder)
        if wish:
            add_project_places(sources, wish.indexes, wish.find_links, self.project.root)
        return sources

    def matrix_for(self, wish: Wish, options: Options) -> Matrix:
        """With --wheel, one whose only build is that wheel."""
        if wish.wheel and wish.wheel not in self._wheel_matrices:
            from tfenv.published.third_party import matrix_for_wheel

            made = matrix_for_wheel(
                self.matrix, wish.wheel, self.project.root, self.sources(options)
            )
            self._wheel_matrices[wish.wheel] = made
        matrix = self._wheel_matrices[wish.wheel] if wish.wheel else self.matrix
        if not any(map(wish.allows_release, matrix.releases)):
            message = f"The wheel is TensorFlow {max(matrix.releases)}, not {wish.tensorflow}."
            raise BadInput("bad-wheel", message, ["Add --tf any, or --wheel none."])
        return matrix

    def machines(self, options: Options, recorded: Sequence[Machine] = ()) -> tuple[Machine, ...]:
        """Files and --gpu replace the recorded machines. The other flags amend what is there."""
        machines = [self.local if p == LOCAL else self._machine_file(p) for p in options.machines]
        machines += self._usable_nodes(options)
        if options.gpus:
            # The cards complete a pasted text that does not tell them, or make a machine.
            incomplete = [m for m in machines if not self._names_its_gpus(m)]
            base = incomplete[0] if incomplete else described.on_host_platform()
            others = tuple(filter(is_other_vendor, options.gpus))
            gpus = tuple(parse_gpu(n, self.matrix.gpus) for n in options.gpus if n not in others)
            machines = [m for m in machines if m is not base]
            machines.append(_amended(replace(base, gpus=gpus, other_gpus=others), options))
        else:
            machines = [_amended(m, options) for m in machines or recorded or [self.local]]
        is_live = not (options.machines or options.on or options.gpus or recorded)
        if not is_live:
            machines = [described.identify_gpus(m, self.matrix) for m in machines]
        machines = [described.with_host_glibc(machine) for machine in machines]
        return tuple(_with_ignored(machines, options.ignore_gpus))

    def _ask_nodes(self, targets: Sequence[str], srun: Sequence[str]) -> "list[Asked]":
        from tfenv.cluster.describing import ask_nodes

        asked = ask_nodes(targets, srun, self.matrix, self._progress)
        for kind, machine, _ in asked:
            for problem in machine.problems if machine else ():
                self._progress.remark(f"{kind} cannot use its GPU: {problem.message}")
        return asked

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
        unknown = [find_models(g.name, self.matrix.gpus) for g in machine.gpus if not g.capability]
        return all(len({model.capability for model in models}) == 1 for models in unknown)

    def _with_project(
        self, wish: Wish, options: Options, machines: Sequence[Machine]
    ) -> tuple[Wish, "Account"]:
        platforms = tuple(dict.fromkeys(machine.platform.subdir for machine in machines))
        importer = self._importer(tuple(options.from_paths), tuple(options.extras), platforms)
        found = importer.interpret(options.tf, options.python, options.channels or wish.channels)
        imported = replace(
            wish,
            tensorflow=found.tensorflow or wish.tensorflow,
            python=found.python or wish.python,
            keras=found.keras or wish.keras,
            loosen=found.is_snapshot or wish.loosen,
            imported=found.needs,
            constraints=found.constraints,
            indexes=found.indexes,
            find_links=found.find_links,
            origins=found.origins,
        )
        return imported, found.account

    def _read_project(
        self, paths: Sequence[str], extras: Sequence[str], platforms: Sequence[Platform]
    ) -> "Importer":
        from tfenv.projects.importing import Importer

        root = self.project.root
        places = [Path(os.path.abspath(root / os.path.expanduser(path))) for path in paths]
        return Importer(places, extras, root, self.matrix, platforms)

    def _read_saved(self, name: str) -> Request | None:
        path = self.project.folder(name) / WISH_FILE
        return read_wish_file(path, self.matrix) if path.exists() else None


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
        assumed=()
        if guessed or not machine.gpus
        else (f"the cards of the {machine.platform} machine",),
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
