"""The check of XLA's compiler. With a GPU it compiles; without one it looks for the files."""

from pathlib import Path

from tfenv.prefix import compiler
from tfenv.prefix.cuda import CudaRequirements
from tfenv.solve.installed import gpu_faults
from tfenv.verify.causes import explain_failure
from tfenv.verify.report import Check
from tfenv.verify.session import WorkloadError
from tfenv.verify.setup_checks import why_no_cuda
from tfenv.verify.state import VerifyState

NAME = "compiler"


def check_compiler(state: VerifyState) -> Check:
    required, imported = state.required, state.imported
    if not required:
        return Check(NAME, "skipped", why_no_cuda(state))
    env = {"XLA_FLAGS": imported["xla_flags"], "CUDA_HOME": imported["cuda_home"]}
    prefix, site = Path(imported["prefix"]), Path(imported["folder"]).parent
    roots = compiler.cuda_roots(required, env, prefix, site)
    libdevice, ptxas = compiler.find_libdevice(roots), compiler.find_ptxas(roots, imported["path"])
    if not ptxas and required.compiler.needs_ptxas and not required.has_packaged_ptxas:
        lacking = f"no package has CUDA {required.cuda}'s"
        state.why_no_xla = f"this release needs ptxas for it, and {lacking}"
    may_compile = state.has_started and not state.why_no_xla
    check = (may_compile and _by_compiling(state)) or _by_files(state, required, libdevice, ptxas)
    facts = {"libdevice": libdevice and str(libdevice), "ptxas": ptxas and str(ptxas)}
    return check._replace(facts=facts)


def _by_compiling(state: VerifyState) -> Check | None:
    """None where this build has no XLA to ask."""
    for device in state.devices:
        try:
            if "unavailable" in state.session.call("xla", device=device):
                return None
        except WorkloadError as error:
            if error.timed_out or error.ended_job:
                raise
            state.why_no_xla = f"{NAME} failed"
            return explain_failure(NAME, error, state.matrix, state.free_gpu_mib)
    return Check(NAME, "passed", f"TensorFlow compiled a kernel for {state.device_names}")


def _by_files(
    state: VerifyState, required: CudaRequirements, libdevice: Path | None, ptxas: Path | None
) -> Check:
    if not libdevice:
        return state.failure(NAME, "libdevice was not found, and XLA needs it", "libdevice-missing")
    has_libdevice = f"libdevice from {state.place(libdevice)}"
    if not ptxas and not required.has_packaged_ptxas:
        return Check(NAME, "passed", f"{has_libdevice}; no ptxas, which only XLA needs")
    version = compiler.ptxas_version(ptxas) if ptxas else None
    if not ptxas or not version:
        detail = f"{ptxas} does not run" if ptxas else "ptxas was not found, and XLA needs it"
        return state.failure(NAME, detail, "ptxas-missing")
    which = f"ptxas {version} from {state.place(ptxas)}"
    if (
        "driver-too-old"
        in gpu_faults(required, state.machine, state.matrix, ptxas=version).keys() - state.faults
    ):
        detail = f"{which} writes code that driver {state.machine.driver} cannot load"
        return state.failure(NAME, detail, "driver-too-old")
    cards = {gpu.capability: gpu for gpu in state.machine.used_gpus}
    unknown = [str(gpu) for c, gpu in cards.items() if c and not compiler.compiles_for(ptxas, c)]
    if unknown and not required.compiler.falls_back_on(state.machine.platform):
        return state.failure(NAME, f"{which} cannot compile for {unknown[0]}", "ptxas-too-old")
    by_driver = f"; the driver compiles for {unknown[0]}" if unknown else ""
    return Check(NAME, "passed", f"{which}; {has_libdevice}{by_driver}")
