"""The rules, in the order in which their objections are reported."""

from collections.abc import Callable, Iterator

from tfenv.errors import BadInput
from tfenv.request.wish import Wish
from tfenv.solve import gpu_rules, system_rules
from tfenv.solve.companions import framework_findings
from tfenv.solve.gpu_rules import GpuCase
from tfenv.solve.model import Candidate, Remark, Situation
from tfenv.solve.system_rules import Findings
from tfenv.tables import one_of
from tfenv.values import Platform

SYSTEM_RULES: dict[str, Callable[[Candidate, Situation], Findings]] = {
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
GPU_RULES: dict[str, Callable[[GpuCase], Findings]] = {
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


def check_ignored_rules(wish: Wish) -> None:
    for name in wish.ignore_rules:
        if name in _BINDING:
            message = f"The rule {name} cannot be ignored: there would be no package to install."
            raise BadInput("unknown-rule", message)
        one_of(IGNORABLE, "rule")(name)


def apply_rules(candidate: Candidate, situation: Situation) -> tuple[Remark, ...]:
    cases = list(_gpu_cases(candidate, situation))
    remarks = [
        Remark(name, *finding)
        for name, gpu_rule in GPU_RULES.items()
        for case in cases
        for finding in gpu_rule(case)
    ]
    remarks += [
        Remark(name, *finding)
        for name, rule in SYSTEM_RULES.items()
        for finding in rule(candidate, situation)
    ]
    ignored = situation.wish.ignore_rules
    return tuple(
        remark._replace(level="ignored")
        if remark.level == "reject" and remark.code in ignored
        else remark
        for remark in dict.fromkeys(remarks)
    )


def _gpu_cases(candidate: Candidate, situation: Situation) -> Iterator[GpuCase]:
    if not (candidate.build.cuda and candidate.cuda):
        return
    cards = {
        (gpu.capability, str(gpu), machine.driver, str(machine.platform), gpu.lacks_virtual_memory)
        for machine in situation.machines
        for gpu in machine.used_gpus
        if gpu.capability and machine.driver
    }
    # Sorted, so that the order of the cards changes not even the wording.
    for capability, gpu, driver, platform, lacks_virtual_memory in sorted(cards):
        yield GpuCase(
            matrix=situation.matrix,
            release=candidate.release.version,
            build=candidate.build.cuda,
            libraries=candidate.cuda,
            platform=Platform(platform),
            driver=driver,
            capability=capability,
            gpu=gpu,
            lacks_virtual_memory=lacks_virtual_memory,
        )
