"""The checks that come before any kernel: is everything there for TensorFlow to use the GPU?"""

import re
from pathlib import Path

from tfenv.base.values import either
from tfenv.machine.driver import ask_libraries
from tfenv.machine.model import Gpu
from tfenv.machine.other_vendors import other_gpus_text
from tfenv.prefix.cuda import cuda_requirements, cudnn_version
from tfenv.solve.installed import gpu_faults
from tfenv.verify.causes import telling_line
from tfenv.verify.report import Check
from tfenv.verify.session import WorkloadError
from tfenv.verify.state import VerifyState

_FEWEST_MULTIPROCESSORS = 8
_WHY_NOT_LISTED = re.compile("Ignoring|Could not|Cannot dlopen|cuInit")


def check_import(state: VerifyState) -> Check:
    try:
        state.imported = facts = state.session.call("load_tensorflow")
    except WorkloadError as error:
        if state.has_gpu or not re.search(r"libcuda\.so\.1: cannot|find 'nvcuda\.dll", str(error)):
            raise
        state.lacks_driver = True
        return Check("import", "skipped", "this build needs the NVIDIA driver to be imported")
    detail = f"TensorFlow {facts['version']} on Python {facts['python']}"
    if api := facts.get("tf1_layer"):
        detail += f", with the TensorFlow 1 layer for {api}"
    prefix = state.workload.prefix
    if prefix.record and not prefix.holds(Path(facts["folder"])):
        detail = f"{facts['folder']} hides the environment's own"
        return state.failure("import", detail, "package-leak")
    return Check("import", "passed", detail, facts={"tensorflow": facts["version"]})


def check_cuda_build(state: VerifyState) -> Check:
    name, facts, prefix = "cuda-build", state.imported, state.workload.prefix
    if state.workload.on_cpu:
        return Check(name, "skipped", "the CPU was asked for")
    if facts["is_cuda_build"]:
        about = facts["version"], facts["cuda"], facts["cudnn"], prefix.has_conda_tensorflow
        required = state.required = cuda_requirements(state.matrix, state.machine.platform, *about)
        return Check(name, "passed", f"built for CUDA {required.cuda if required else about[1]}")
    if state.plugin_device:
        return Check(name, "skipped", f"this machine's GPU uses {state.plugin_device.title}")
    if prefix.record and prefix.record.accelerator == "cuda":
        detail = "a CPU build has replaced the planned CUDA build"
        return state.failure(name, detail, "cpu-build-installed")
    if state.has_gpu:
        remedy = "`tfenv create` builds one for the GPU. If the CPU is what you want, add --cpu."
        detail = "this is a CPU build, on a machine with a GPU"
        return Check(name, "failed", detail, remedy, code="cpu-build-installed")
    if others := other_gpus_text([state.machine], state.matrix):
        return Check(name, "skipped", others)
    return Check(name, "skipped", "a CPU build, on a machine with no NVIDIA GPU")


def check_libraries(state: VerifyState) -> Check:
    name, required = "libraries", state.required
    if not required:
        return Check(name, "skipped", why_no_cuda(state))
    found = state.session.call("load_libraries", names=required.files)
    if missing := [file for file in required.files if "error" in found[file]]:
        reasons = [found[file]["error"] for file in missing]
        reasons += state.imported["startup_failures"].values()
        odd = [r for r in reasons if not any(r.startswith(f"{f}: cannot open") for f in missing)]
        detail = f"TensorFlow cannot load {either(missing, 'and')}"
        detail = f"{detail} ({odd[0]})" if odd else detail
        return state.failure(name, detail, "cuda-library-missing", found)
    cudnn_file = next(found[file] for file in required.files if "version" in found[file])
    cudnn = cudnn_version(cudnn_file["version"])
    if cudnn not in required.cudnn:
        detail = f"{cudnn_file['path']} is cuDNN {cudnn}, and this build needs {required.cudnn}"
        return state.failure(name, detail, "cudnn-runtime-mismatch", found)
    by_place: dict[str, list[str]] = {}
    for file in required.files:
        by_place.setdefault(state.place(found[file]["path"]), []).append(file)
    origins = [f"{', '.join(files)} from {place}" for place, files in by_place.items()]
    if len(by_place) == 1:
        origins = [f"all {len(required.files)} load from {next(iter(by_place))}"]
    return Check(name, "passed", f"{'; '.join(origins)}; cuDNN {cudnn}", facts=found)


def check_driver(state: VerifyState) -> Check:
    name, machine = "driver", state.machine
    if not state.uses_cuda:
        return Check(name, "skipped", why_no_cuda(state))
    if not state.has_gpu:
        return Check(name, "skipped", "there is no NVIDIA GPU here")
    # NVML can answer where CUDA cannot start, as when the nvidia-uvm module is not loaded.
    answer = state.node.cuda if state.node else next(ask_libraries(["cuda"], state.env))
    for problem in filter(None, [*machine.problems, answer.problem]):
        return Check(name, "failed", problem.message, problem.remedy, code=problem.fault)
    if machine.has_no_mig_instance:
        return state.failure(name, "MIG is on, and no instance is available", "mig-no-instance")
    state.driver_sees = answer.gpus
    state.faults = gpu_faults(state.required, machine, state.matrix) if state.required else {}
    if too_old := state.faults.get("driver-too-old"):
        return state.failure(name, too_old.rstrip("."), "driver-too-old")
    detail = f"{machine.driver or 'loaded'}, for CUDA up to {answer.cuda or machine.driver_cuda}"
    return Check(name, "passed", detail)


def check_gpu_listed(state: VerifyState) -> Check:
    name = "gpu-listed"
    if state.workload.on_cpu or not (state.uses_cuda or state.plugin_device):
        return Check(name, "skipped", why_no_cuda(state))
    if not state.has_gpu:
        return Check(name, "skipped", "there is no NVIDIA GPU here")
    count, small = state.session.call("list_gpus")["count"], _left_out_as_small(state)
    expected = len(state.driver_sees) - len(small)
    if count and count >= expected:
        state.gpus = count
        detail = f"TensorFlow lists {count} GPU{'s' * (count > 1)}"
        if count < len(state.driver_sees):
            detail += f", and leaves out the much smaller {either([g.name for g in small], 'and')}"
        if any(gpu.mig_instances for gpu in state.machine.gpus):
            detail += "; under MIG, a process sees only some of the instances"
        return Check(name, "passed", detail)
    hidden = state.env.get("CUDA_VISIBLE_DEVICES")
    if hidden is not None and not state.driver_sees and not state.plugin_device:
        detail = f"CUDA_VISIBLE_DEVICES={hidden!r} hides every GPU"
        return state.failure(name, detail, "cuda-visible-devices")
    detail = f"TensorFlow lists {count} of {expected} GPUs" if count else "no GPU is listed"
    if said := telling_line(state.session.log, _WHY_NOT_LISTED):
        detail = f"{detail}: {said}"
    if count:
        remedy = "Leave the other cards out with CUDA_VISIBLE_DEVICES."
        return Check(name, "failed", detail, remedy, code="gpu-too-old")
    return state.failure(name, detail, "gpu-not-listed")


def _left_out_as_small(state: VerifyState) -> list[Gpu]:
    """TensorFlow takes such a card for the display's, if there is a larger one beside it."""
    sizes = [gpu.multiprocessors or 0 for gpu in state.driver_sees]
    chosen = state.env.get("TF_MIN_GPU_MULTIPROCESSOR_COUNT", "")
    usual = min(_FEWEST_MULTIPROCESSORS, max(sizes, default=0))
    fewest = int(chosen) if chosen.isdecimal() else usual
    return [gpu for gpu, size in zip(state.driver_sees, sizes, strict=True) if size < fewest]


def why_no_cuda(state: VerifyState) -> str:
    if state.uses_cuda:
        return "the matrix does not know what this build needs"
    return "the CPU was asked for" if state.workload.on_cpu else "not a CUDA build"
