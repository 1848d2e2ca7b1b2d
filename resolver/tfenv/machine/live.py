"""Inspecting the machine that tfenv runs on."""

from dataclasses import replace

from packaging.version import Version

from tfenv.base.values import Platform
from tfenv.machine import problems
from tfenv.machine.driver import DriverAnswer, ask_driver
from tfenv.machine.gpu_names import find_models
from tfenv.machine.host import (
    cpu_level,
    host_cpu_flags,
    host_glibc,
    host_has_avx,
    host_platform,
    under_rosetta,
)
from tfenv.machine.model import Gpu, Machine
from tfenv.machine.pci import NVIDIA, PciCard, pci_cards
from tfenv.matrix.model import Matrix


def local_machine(matrix: Matrix, answer: DriverAnswer | None = None) -> Machine:
    """All that a plan needs. `inspect` adds toolkits and engines, which are slower to find."""
    platform = host_platform()
    if platform.is_mac:
        return Machine(platform=platform, translated=under_rosetta())
    level = cpu_level(host_cpu_flags())
    system = Machine(platform=platform, glibc=host_glibc(), avx=host_has_avx(), cpu_level=level)
    return machine_from(system, answer or ask_driver(), pci_cards(), matrix)


def machine_from(
    system: Machine, answer: DriverAnswer, cards: list[PciCard] | None, matrix: Matrix
) -> Machine:
    platform = system.platform
    gpus, problem, driver, assumed = answer.gpus, answer.problem, answer.driver, []
    if not gpus and cards is not None and platform is not Platform.WSL2:
        # The bus has the last word: a login node can have a driver's files and no card.
        gpus = tuple(Gpu(card.name(), None) for card in cards if card.vendor == NVIDIA)
        unseen = problems.GPU_LOST if driver else problems.NOT_INSTALLED
        problem = (problem or unseen) if gpus else None
    if answer.cuda and not driver:
        driver = matrix.drivers.shipped_with(Version(answer.cuda), platform.driver_family)
        if driver:
            assumed.append(f"driver {driver}, the first with CUDA {answer.cuda}")
    return replace(
        system,
        driver=driver,
        driver_cuda=answer.cuda,
        gpus=tuple(_with_capability(gpu, matrix) for gpu in gpus),
        other_gpus=tuple(card.name() for card in cards or () if card.vendor != NVIDIA),
        problems=(problem,) if problem else (),
        detected_by=answer.method if answer.gpus else "pci" if gpus else None,
        assumed=tuple(assumed),
    )


def _with_capability(gpu: Gpu, matrix: Matrix) -> Gpu:
    if gpu.capability:
        return gpu
    capabilities = {model.capability for model in find_models(gpu.name, matrix.gpus)}
    return gpu._replace(capability=capabilities.pop()) if len(capabilities) == 1 else gpu
