"""The check of XLA's compiler. With a GPU it compiles; without one it looks for the files."""

from pathlib import Path

from packaging.version import Version

from tfenv.verify import compiler
from tfenv.verify.causes import explain_failure
from tfenv.verify.needs import Needs
from tfenv.verify.report import Check
from tfenv.verify.session import WorkloadError
from tfenv.verify.setup_checks import Examination, why_no_cuda

NAME = "compiler"


def check_compiler(exam: Examination) -> Check:
    needs, imported = exam.needs, exam.imported
    if not needs:
        return Check(NAME, "skipped", why_no_cuda(exam))
    env = {"XLA_FLAGS": imported["xla_flags"], "CUDA_HOME": imported["cuda_home"]}
    roots = compiler.cuda_roots(
        needs, env, Path(imported["prefix"]), Path(imported["folder"]).parent
    )
    libdevice, ptxas = compiler.find_libdevice(roots), compiler.find_ptxas(roots, imported["path"])
    if not ptxas and needs.compiler.needs_ptxas and _has_no_own_ptxas(needs):
        exam.why_no_xla = f"this release needs ptxas for it, and no package has CUDA {needs.cuda}'s"
    may_compile = exam.has_started and not exam.why_no_xla
    check = (may_compile and _by_compiling(exam)) or _by_files(exam, needs, libdevice, ptxas)
    facts = {"libdevice": libdevice and str(libdevice), "ptxas": ptxas and str(ptxas)}
    return check._replace(facts=facts)


def _has_no_own_ptxas(needs: Needs) -> bool:
    return needs.cuda.major < compiler.FIRST_CUDA_WITH_PTXAS


def _by_compiling(exam: Examination) -> Check | None:
    """None where this build has no XLA to ask."""
    for device in exam.devices:
        try:
            if "unavailable" in exam.session.call("xla", device=device):
                return None
        except WorkloadError as error:
            if error.timed_out or error.ended_job:
                raise
            exam.why_no_xla = f"{NAME} failed"
            return explain_failure(NAME, error, exam.matrix, exam.free_gpu_mib)
    return Check(NAME, "passed", f"TensorFlow compiled a kernel for {exam.device_names}")


def _by_files(exam: Examination, needs: Needs, libdevice: Path | None, ptxas: Path | None) -> Check:
    if not libdevice:
        return exam.failure(NAME, "libdevice was not found, and XLA needs it", "libdevice-missing")
    has_libdevice = f"libdevice from {exam.place(libdevice)}"
    if not ptxas and _has_no_own_ptxas(needs):
        return Check(NAME, "passed", f"{has_libdevice}; no ptxas, which only XLA needs")
    version = compiler.ptxas_version(ptxas) if ptxas else None
    if not ptxas or not version:
        detail = f"{ptxas} does not run" if ptxas else "ptxas was not found, and XLA needs it"
        return exam.failure(NAME, detail, "ptxas-missing")
    which, driver_cuda = f"ptxas {version} from {exam.place(ptxas)}", exam.machine.driver_cuda
    if driver_cuda and version.major > Version(driver_cuda).major:
        detail = f"{which} writes code that a driver for CUDA {driver_cuda} cannot load"
        return exam.failure(NAME, detail, "driver-too-old")
    cards = {gpu.capability: gpu for gpu in exam.machine.used_gpus}
    unknown = [str(gpu) for c, gpu in cards.items() if c and not compiler.compiles_for(ptxas, c)]
    if unknown and not needs.compiler.falls_back_to_driver:
        return exam.failure(NAME, f"{which} cannot compile for {unknown[0]}", "ptxas-too-old")
    by_driver = f"; the driver compiles for {unknown[0]}" if unknown else ""
    return Check(NAME, "passed", f"{which}; {has_libdevice}{by_driver}")
