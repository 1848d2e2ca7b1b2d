"""The compilers for custom CUDA operations."""

from collections.abc import Iterator

from tfenv.base.values import Platform, line_of
from tfenv.matrix.code_knowledge import load_code_knowledge
from tfenv.solve.model import Candidate, Remark, Target

NVCC = "cuda-nvcc"


def toolchain_specs(candidate: Candidate, target: Target) -> list[str]:
    """conda's, with nvcc first."""
    if not (target.spec.custom_ops and target.platform is Platform.LINUX) or target.spec.venv:
        return []
    toolchain = load_code_knowledge(target.matrix.folder).toolchain
    cuda = line_of(candidate.cuda.cuda) if candidate.cuda else None
    if cuda and cuda >= toolchain.oldest_nvcc:
        return [f"{NVCC}>={cuda.major},<{cuda.major}.{cuda.minor + 1}", *toolchain.packages]
    return [f"{NVCC}={toolchain.usual_nvcc}", *toolchain.packages]


def toolchain_remarks(candidate: Candidate, target: Target) -> Iterator[Remark]:
    if not target.spec.custom_ops:
        return
    if not toolchain_specs(candidate, target):
        message = "nvcc and a compiler are added only to a conda environment on Linux."
        yield Remark("custom-ops", "risk", f"{message} The operations need this machine's own.")
        return
    toolchain = load_code_knowledge(target.matrix.folder).toolchain
    if candidate.cuda and candidate.cuda.cuda < toolchain.oldest_nvcc:
        drivers = [machine.driver for machine in target.machines if machine.driver]
        is_too_old = any(driver < toolchain.driver for driver in drivers)
        message = (
            f"conda-forge has no nvcc for CUDA {line_of(candidate.cuda.cuda)}, so it is "
            f"{toolchain.usual_nvcc}. What it compiles needs driver {toolchain.driver} or later."
        )
        yield Remark("custom-ops", "risk" if is_too_old else "note", message)
