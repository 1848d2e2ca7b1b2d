"""The checks that come before any kernel: is everything there for TensorFlow to use the GPU?"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tfenv.cluster.describing import Node
from tfenv.machine.driver import ask_driver, ask_libraries
from tfenv.machine.model import Gpu, Machine
from tfenv.machine.other_vendors import other_gpus_text
from tfenv.matrix.model import Matrix
from tfenv.values import Platform, either
from tfenv.verify.causes import failed_with, telling_line
from tfenv.verify.needs import Needs, cudnn_version, needs_of
from tfenv.verify.report import Check
from tfenv.verify.session import Session, WorkloadError

CPU = "/device:CPU:0"
_FEWEST_MULTIPROCESSORS = 8


@dataclass(slots=True, kw_only=True)
class Examination:
    """What is known at the start, and what the checks have found so far."""

    matrix: Matrix
    machine: Machine
    session: Session
    env: Mapping[str, str]
    own_prefix: Path | None
    planned: str | None
    cpu_wanted: bool
    node: Node | None = None
    imported: dict[str, Any] = field(default_factory=dict)
    needs: Needs | None = None
    lacks_driver: bool = False
    driver_sees: tuple[Gpu, ...] = ()
    gpus: int = 0
    has_started: bool = False
    why_no_xla: str | None = None

    @property
    def uses_cuda(self) -> bool:
        return bool(self.imported.get("is_cuda_build")) and not self.cpu_wanted

    @property
    def has_gpu(self) -> bool:
        machine = self.machine
        return bool(machine.gpus or machine.problems or machine.platform is Platform.MAC_ARM)

    @property
    def devices(self) -> list[str]:
        """Where kernels run: on every listed GPU, or else on the CPU."""
        return [f"/device:GPU:{index}" for index in range(self.gpus)] or [CPU]

    @property
    def device_names(self) -> str:
        return ", ".join(map(short_name, self.devices))

    def free_gpu_mib(self) -> int | None:
        """On the fullest card, once the workload has let go of it. None where that is not told."""
        if self.node:
            free = self.node.free_mib[1:]
        else:
            self.session.close()
            free = ask_driver().free_mib
        return min((mib for mib in free if mib is not None), default=None)

    def failure(self, name: str, detail: str, code: str, facts: Any = None) -> Check:
        return failed_with(name, detail, code, self.matrix)._replace(facts=facts)

    def place(self, path: Path | str) -> str:
        """A path, made short where it lies inside the environment."""
        prefix = self.imported.get("prefix", "")
        inside = prefix and Path(path).is_relative_to(prefix)
        return "the environment" if inside else str(Path(path).parent)


def short_name(device: str) -> str:
    return device.removeprefix("/device:")


def check_import(exam: Examination) -> Check:
    try:
        exam.imported = facts = exam.session.call("load_tensorflow")
    except WorkloadError as error:
        if exam.has_gpu or not re.search(r"libcuda\.so\.1: cannot|find 'nvcuda\.dll", str(error)):
            raise
        exam.lacks_driver = True
        return Check("import", "skipped", "this build needs the NVIDIA driver to be imported")
    detail = f"TensorFlow {facts['version']} on Python {facts['python']}"
    if exam.own_prefix and not Path(facts["folder"]).is_relative_to(exam.own_prefix):
        detail = f"{facts['folder']} hides the environment's own"
        return exam.failure("import", detail, "package-leak")
    return Check("import", "passed", detail, facts={"tensorflow": facts["version"]})


def check_cuda_build(exam: Examination) -> Check:
    name, facts = "cuda-build", exam.imported
    if exam.cpu_wanted:
        return Check(name, "skipped", "the CPU was asked for")
    if facts["is_cuda_build"]:
        about = facts["version"], facts["cuda"], facts["cudnn"]
        exam.needs = needs_of(exam.matrix, exam.machine.platform, *about)
        return Check(
            name, "passed", f"built for CUDA {exam.needs.cuda if exam.needs else about[1]}"
        )
    if exam.machine.platform is Platform.MAC_ARM:
        return Check(name, "skipped", "Apple silicon uses Metal")
    if exam.planned == "cuda":
        return exam.failure(
            name, "a CPU build has replaced the planned CUDA build", "cpu-build-installed"
        )
    if exam.has_gpu:
        remedy = "`tfenv create` builds one for the GPU. If the CPU is what you want, add --cpu."
        detail = "this is a CPU build, on a machine with a GPU"
        return Check(name, "failed", detail, remedy, code="cpu-build-installed")
    if others := other_gpus_text([exam.machine], exam.matrix):
        return Check(name, "skipped", others)
    return Check(name, "skipped", "a CPU build, on a machine with no NVIDIA GPU")


def check_libraries(exam: Examination) -> Check:
    name, needs = "libraries", exam.needs
    if not needs:
        return Check(name, "skipped", why_no_cuda(exam))
    found = exam.session.call("load_libraries", names=needs.files)
    if missing := [file for file in needs.files if "error" in found[file]]:
        reasons = [found[file]["error"] for file in missing]
        reasons += exam.imported["startup_failures"].values()
        odd = [r for r in reasons if not any(r.startswith(f"{f}: cannot open") for f in missing)]
        detail = f"TensorFlow cannot load {either(missing, 'and')}"
        detail = f"{detail} ({odd[0]})" if odd else detail
        return exam.failure(name, detail, "cuda-library-missing", found)
    cudnn_file = next(found[file] for file in needs.files if "version" in found[file])
    cudnn = cudnn_version(cudnn_file["version"])
    if cudnn not in needs.cudnn:
        detail = f"{cudnn_file['path']} is cuDNN {cudnn}, and this build needs {needs.cudnn}"
        return exam.failure(name, detail, "cudnn-runtime-mismatch", found)
    by_place: dict[str, list[str]] = {}
    for file in needs.files:
        by_place.setdefault(exam.place(found[file]["path"]), []).append(file)
    origins = [f"{', '.join(files)} from {place}" for place, files in by_place.items()]
    if len(by_place) == 1:
        origins = [f"all {len(needs.files)} load from {next(iter(by_place))}"]
    return Check(name, "passed", f"{'; '.join(origins)}; cuDNN {cudnn}", facts=found)


def check_driver(exam: Examination) -> Check:
    name, machine = "driver", exam.machine
    if not exam.uses_cuda:
        return Check(name, "skipped", why_no_cuda(exam))
    if not exam.has_gpu:
        return Check(name, "skipped", "there is no NVIDIA GPU here")
    # NVML can answer where CUDA cannot start, as when the nvidia-uvm module is not loaded.
    answer = exam.node.cuda if exam.node else next(ask_libraries(["cuda"], exam.env))
    for problem in filter(None, [*machine.problems, answer.problem]):
        return Check(name, "failed", problem.message, problem.remedy, code=problem.fault)
    if machine.has_no_mig_instance:
        return exam.failure(name, "MIG is on, and no instance is available", "mig-no-instance")
    exam.driver_sees = answer.gpus
    if exam.needs and machine.driver:
        floor = exam.matrix.drivers.floor(exam.needs.cuda, machine.platform.driver_family)
        if machine.driver < floor:
            detail = f"CUDA {exam.needs.cuda} needs driver {floor}, and this is {machine.driver}"
            return exam.failure(name, detail, "driver-too-old")
    detail = f"{machine.driver or 'loaded'}, for CUDA up to {answer.cuda or machine.driver_cuda}"
    return Check(name, "passed", detail)


def check_gpu_listed(exam: Examination) -> Check:
    name, is_metal = "gpu-listed", exam.machine.platform is Platform.MAC_ARM
    if exam.cpu_wanted or not (exam.uses_cuda or is_metal):
        return Check(name, "skipped", why_no_cuda(exam))
    if not exam.has_gpu:
        return Check(name, "skipped", "there is no NVIDIA GPU here")
    count, small = exam.session.call("list_gpus")["count"], _left_out_as_small(exam)
    expected = len(exam.driver_sees) - len(small)
    if count and count >= expected:
        exam.gpus = count
        detail = f"TensorFlow lists {count} GPU{'s' * (count > 1)}"
        if count < len(exam.driver_sees):
            detail += f", and leaves out the much smaller {either([g.name for g in small], 'and')}"
        if any(gpu.mig_instances for gpu in exam.machine.gpus):
            detail += "; under MIG, a process sees only some of the instances"
        return Check(name, "passed", detail)
    hidden = exam.env.get("CUDA_VISIBLE_DEVICES")
    if hidden is not None and not exam.driver_sees and not is_metal:
        detail = f"CUDA_VISIBLE_DEVICES={hidden!r} hides every GPU"
        return exam.failure(name, detail, "cuda-visible-devices")
    detail = f"TensorFlow lists {count} of {expected} GPUs" if count else "no GPU is listed"
    if said := telling_line(
        exam.session.log, re.compile("Ignoring|Could not|Cannot dlopen|cuInit")
    ):
        detail = f"{detail}: {said}"
    if count:
        remedy = "Leave the other cards out with CUDA_VISIBLE_DEVICES."
        return Check(name, "failed", detail, remedy, code="gpu-too-old")
    return exam.failure(name, detail, "gpu-not-listed")


def _left_out_as_small(exam: Examination) -> list[Gpu]:
    """TensorFlow takes such a card for the display's, if there is a larger one beside it."""
    sizes = [gpu.multiprocessors or 0 for gpu in exam.driver_sees]
    chosen = exam.env.get("TF_MIN_GPU_MULTIPROCESSOR_COUNT", "")
    fewest = (
        int(chosen) if chosen.isdecimal() else min(_FEWEST_MULTIPROCESSORS, max(sizes, default=0))
    )
    return [gpu for gpu, size in zip(exam.driver_sees, sizes, strict=True) if size < fewest]


def why_no_cuda(exam: Examination) -> str:
    if exam.uses_cuda:
        return "the matrix does not know what this build needs"
    return "the CPU was asked for" if exam.cpu_wanted else "not a CUDA build"
