"""Faults in the driver, in what it lets a process see, and between the build and the card."""

import os
from collections.abc import Iterator

from packaging.version import Version

from tfenv.diagnose.patient import Diagnosed, Patient
from tfenv.machine.driver import launch_kernel
from tfenv.machine.model import Gpu
from tfenv.machine.other_vendors import other_gpus_text
from tfenv.machine.problems import problem_for_status
from tfenv.verify.needs import Needs

_CONTAINER_FILES = ("/.dockerenv", "/run/.containerenv", "/.singularity.d")
# From cuda.h.
_OUT_OF_MEMORY, _UNAVAILABLE, _NO_DEVICE, _INVALID_DEVICE, _UNKNOWN = 2, 46, 100, 101, 999


def check_driver(patient: Patient) -> Iterator[Diagnosed]:
    machine, needs = patient.machine, patient.needs
    if machine.platform.is_mac or (patient.record and patient.record.cpu_asked):
        return
    in_container = any(map(os.path.exists, _CONTAINER_FILES))
    # NVIDIA's images set this variable, and the host's cards show on the bus even when not given.
    expects_gpu = machine.gpus or patient.env.get("NVIDIA_VISIBLE_DEVICES")
    has_no_driver = not machine.driver and all(p.code == "driver-missing" for p in machine.problems)
    if in_container and expects_gpu and has_no_driver:
        yield patient.found("container-without-gpu")
    elif machine.problems:
        found = patient.found(machine.problems[0].fault, machine.problems[0].message)
        yield Diagnosed(found.finding._replace(advice=machine.problems[0].remedy))
    elif not machine.gpus:
        yield _no_gpu(patient, in_container)
    elif machine.has_no_mig_instance:
        yield patient.found("mig-no-instance")
    else:
        yield _launch(patient)
    if not needs or machine.problems or not machine.driver:
        return
    floor = patient.matrix.drivers.floor(needs.cuda, machine.platform.driver_family)
    if machine.driver < floor:
        message = f"CUDA {needs.cuda} needs driver {floor} or later, and this is {machine.driver}."
        yield patient.found("driver-too-old", message)
    for capability, gpu in {gpu.capability: gpu for gpu in machine.used_gpus}.items():
        yield from _build_and_card(patient, needs, gpu, capability) if capability else ()


def _no_gpu(patient: Patient, in_container: bool) -> Diagnosed:
    sentences = [
        patient.found("no-gpu").finding.message,
        other_gpus_text([patient.machine], patient.matrix),
        in_container and "This is a container, which has a GPU only if it is started with one.",
    ]
    return patient.found("no-gpu", " ".join(sentence for sentence in sentences if sentence))


def _launch(patient: Patient) -> Diagnosed:
    answer, chosen = launch_kernel(patient.env), patient.env.get("CUDA_VISIBLE_DEVICES")
    status, results = answer.get("status"), answer.get("launched")
    if results and all(results):
        return patient.found("driver-works")
    if chosen is not None and (results == [] or status in (_NO_DEVICE, _INVALID_DEVICE)):
        cards = f"0 to {len(patient.machine.gpus) - 1}" if patient.machine.gpus[1:] else "only 0"
        message = f"CUDA_VISIBLE_DEVICES={chosen!r} hides every GPU. This machine has {cards}."
        return patient.found("cuda-visible-devices", message)
    if status in (_OUT_OF_MEMORY, _UNAVAILABLE):
        return patient.found(
            "oom-at-library-init", "The GPU is busy: it has no room for a tiny kernel."
        )
    if answer.get("function") == "cuInit" and status == _UNKNOWN:
        return patient.found("nvidia-uvm-not-ready")
    known = problem_for_status("cuda", answer["function"], status) if status else None
    if known and known.fault != "driver-error":
        return patient.found(known.fault)
    if status:
        cause = f"{answer['function']} gave error {status}"
    else:
        cause = "it gave a wrong number" if results else "libcuda is missing, crashed or hung"
    message = f"The driver cannot run a tiny kernel, with no TensorFlow involved: {cause}."
    return patient.found("driver-cannot-launch", message)


def _build_and_card(
    patient: Patient, needs: Needs, gpu: Gpu, capability: Version
) -> Iterator[Diagnosed]:
    matrix, name = patient.matrix, f"TensorFlow {patient.tensorflow}"
    if capability >= matrix.safe_cuda_from_capability and needs.cuda < matrix.oldest_safe_cuda:
        message = f"{name} uses CUDA {needs.cuda}, which hangs or computes wrong results on {gpu}."
        yield patient.found("gpu-too-new", message)
        return
    build = needs.official
    if not build or patient.builds[0].installer == "conda":
        return
    if build.needs_virtual_memory and gpu.lacks_virtual_memory:
        yield patient.found("no-virtual-memory")
    has_machine_code = build.code.machine_code_for(capability)
    if not (has_machine_code or build.code.has_ptx_for(capability)):
        fault = "gpu-too-new" if capability > max(build.code.machine_code) else "gpu-too-old"
        yield patient.found(fault, f"{name} has no code that runs on {gpu}.")
    elif error := build.error_on(capability):
        yield patient.found("gpu-too-new", f"{name} stops with an error on {gpu}: {error}.")
    elif not has_machine_code:
        yield patient.found("ptx-jit-slow-start")
