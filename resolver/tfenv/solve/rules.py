"""The rules, in the order in which their objections are reported."""

from collections.abc import Callable, Iterable, Sequence

from packaging.version import Version

from tfenv.base.errors import BadInput
from tfenv.base.tables import one_of
from tfenv.base.values import Platform
from tfenv.machine.model import Machine
from tfenv.matrix.model import CudaBuild, LibrarySet, Matrix
from tfenv.request.spec import Spec
from tfenv.solve import gpu_rules, system_rules
from tfenv.solve.companions import framework_findings
from tfenv.solve.gpu_rules import GpuCase
from tfenv.solve.model import Candidate, Remark, Target
from tfenv.solve.system_rules import Outcomes

SYSTEM_RULES: dict[str, Callable[[Candidate, Target], Outcomes]] = {
    "python": system_rules.python,
    "glibc": system_rules.glibc,
    "avx": system_rules.avx,
    "as-of": system_rules.as_of,
    "venv": system_rules.venv,
    "keras": system_rules.keras,
    "packages": system_rules.packages,
    "frameworks": framework_findings,
    "wheels": system_rules.wheels,
    "channel": system_rules.channel,
    "published": system_rules.published,
    "evidence": system_rules.evidence,
    "metal": system_rules.metal,
}
GPU_RULES: dict[str, Callable[[GpuCase], Outcomes]] = {
    "driver-supports-gpu": gpu_rules.driver_supports_gpu,
    "wsl2": gpu_rules.wsl2,
    "cuda-too-old": gpu_rules.cuda_too_old,
    "gpu-code": gpu_rules.gpu_code,
    "launch": gpu_rules.launch,
    "ptxas": gpu_rules.ptxas,
    "virtual-memory": gpu_rules.virtual_memory,
    "driver": gpu_rules.driver,
    "ptx-driver": gpu_rules.ptx_driver,
    "cudnn-supports-gpu": gpu_rules.cudnn_supports_gpu,
    "cuda-supports-gpu": gpu_rules.cuda_supports_gpu,
    "field-report": gpu_rules.field_report,
}
# Ignoring these would leave nothing to install.
_BINDING = ("platform", "gpu-build", "source", "python", "published", "venv")
IGNORABLE = [name for name in (*SYSTEM_RULES, *GPU_RULES) if name not in _BINDING]


def check_ignored_rules(spec: Spec) -> None:
    for name in spec.ignore_rules:
        if name in _BINDING:
            message = f"The rule {name} cannot be ignored: there would be no package to install."
            raise BadInput("unknown-rule", message)
        one_of(IGNORABLE, "rule")(name)


def apply_rules(candidate: Candidate, target: Target) -> tuple[Remark, ...]:
    remarks = []
    if candidate.build.cuda and candidate.cuda:
        about = target.matrix, candidate.release.version, candidate.build.cuda, candidate.cuda
        remarks = apply_gpu_rules(GPU_RULES, gpu_cases(target.machines, *about))
    for name, rule in SYSTEM_RULES.items():
        remarks += [Remark(name, *finding) for finding in rule(candidate, target)]
    for index, remark in enumerate(remarks):
        if remark.level == "reject" and remark.code in target.spec.ignore_rules:
            remarks[index] = remark._replace(level="ignored")
    return tuple(dict.fromkeys(remarks))


def apply_gpu_rules(names: Iterable[str], cases: Sequence[GpuCase]) -> list[Remark]:
    return [Remark(name, *found) for name in names for c in cases for found in GPU_RULES[name](c)]


def gpu_cases(
    machines: Iterable[Machine],
    matrix: Matrix,
    release: Version,
    build: CudaBuild,
    libraries: LibrarySet,
) -> list[GpuCase]:
    """One for each different card, sorted so that the cards' order changes not even the wording."""
    cards = {
        (gpu.capability, str(gpu), machine.driver, str(machine.platform), gpu.lacks_virtual_memory)
        for machine in machines
        for gpu in machine.used_gpus
        if gpu.capability and machine.driver
    }
    return [
        GpuCase(
            matrix, release, build, libraries, Platform(platform), driver, capability, gpu, lacks
        )
        for capability, gpu, driver, platform, lacks in sorted(cards)
    ]
