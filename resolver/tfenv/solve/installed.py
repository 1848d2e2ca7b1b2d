"""The GPU rules, asked about a TensorFlow that is installed already. doctor and verify use it."""

from packaging.version import Version

from tfenv.machine.model import Machine
from tfenv.matrix.model import CudaBuild, GpuCode, LibrarySet, Matrix
from tfenv.prefix.cuda import CudaRequirements
from tfenv.solve.gpu_rules import GpuCase
from tfenv.solve.model import Remark
from tfenv.solve.rules import apply_gpu_rules, gpu_cases

# The known fault for each rule. The other rules are about a driver that already runs the card.
_FAULTS = {
    "cuda-too-old": "gpu-too-new",
    "gpu-code": "gpu-too-new",
    "launch": "gpu-too-new",
    "virtual-memory": "no-virtual-memory",
    "ptx-driver": "driver-too-old",
    "driver": "driver-too-old",
    "ptxas": "ptxas-too-old",
    "cudnn-supports-gpu": "cudnn-dropped-gpu",
}
SLOW_START = "ptx-jit-slow-start"


def gpu_faults(
    required: CudaRequirements,
    machine: Machine,
    matrix: Matrix,
    cudnn: Version | None = None,
    ptxas: Version | None = None,
) -> dict[str, str]:
    """The first message for each fault. ``cudnn`` and ``ptxas`` are what was found."""
    libraries = LibrarySet((), required.cuda, cudnn or Version("0"), ptxas)
    build = required.official or _unlisted_build(required)
    faults: dict[str, str] = {}
    for case in gpu_cases([machine], matrix, required.release, build, libraries):
        for remark in apply_gpu_rules(_FAULTS, [case]):
            if fault := _fault_of(remark, case):
                faults.setdefault(fault, remark.message)
    if "gpu-too-new" in faults:
        faults.pop(SLOW_START, None)
    return faults


def _fault_of(remark: Remark, case: GpuCase) -> str | None:
    if remark.code == "gpu-code" and remark.level == "risk":
        return SLOW_START
    if remark.code == "gpu-code" and case.capability < max(case.build.code.machine_code):
        return "gpu-too-old"
    has_better_ptxas = remark.code == "ptxas" and case.libraries.ptxas
    return _FAULTS[remark.code] if remark.level == "reject" or has_better_ptxas else None


def _unlisted_build(required: CudaRequirements) -> CudaBuild:
    """Nothing is known of its GPU code, so it is taken to have some for every card."""
    every_family = tuple(Version(f"{major}.0") for major in range(100))
    code = GpuCode(every_family, (), (), None, None, ())
    return CudaBuild(required.cuda, required.cudnn, {}, (), code, ())
