"""Faults in the driver, in what it lets a process see, and between the build and the card."""

import os
from collections.abc import Iterator

from tfenv.doctor.subject import CheckResult, Subject
from tfenv.machine.driver import launch_kernel
from tfenv.machine.other_vendors import other_gpus_text
from tfenv.machine.problems import problem_for_status

_CONTAINER_FILES = ("/.dockerenv", "/run/.containerenv", "/.singularity.d")
# From cuda.h.
_OUT_OF_MEMORY, _UNAVAILABLE, _NO_DEVICE, _INVALID_DEVICE, _UNKNOWN = 2, 46, 100, 101, 999


def check_driver(subject: Subject) -> Iterator[CheckResult]:
    machine = subject.machine
    if machine.platform.is_mac or subject.cpu_asked:
        return
    in_container = any(map(os.path.exists, _CONTAINER_FILES))
    # NVIDIA's images set this variable, and the host's cards show on the bus even when not given.
    expects_gpu = machine.gpus or subject.env.get("NVIDIA_VISIBLE_DEVICES")
    has_no_driver = not machine.driver and all(p.code == "driver-missing" for p in machine.problems)
    if in_container and expects_gpu and has_no_driver:
        yield subject.found("container-without-gpu")
    elif machine.problems:
        problem = machine.problems[0]
        yield subject.found(problem.fault, problem.message).changed(advice=problem.remedy)
    elif not machine.gpus:
        yield _no_gpu(subject, in_container)
    elif machine.has_no_mig_instance:
        yield subject.found("mig-no-instance")
    else:
        yield _launch(subject)
    if not machine.problems:
        for fault, message in subject.gpu_faults().items():
            yield subject.found(fault, message)


def _no_gpu(subject: Subject, in_container: bool) -> CheckResult:
    sentences = [
        subject.found("no-gpu").finding.message,
        other_gpus_text([subject.machine], subject.matrix),
        in_container and "This is a container, which has a GPU only if it is started with one.",
    ]
    return subject.found("no-gpu", " ".join(sentence for sentence in sentences if sentence))


def _launch(subject: Subject) -> CheckResult:
    answer, chosen = launch_kernel(subject.env), subject.env.get("CUDA_VISIBLE_DEVICES")
    status, results = answer.get("status"), answer.get("launched")
    if results and all(results):
        return subject.found("driver-works")
    if chosen is not None and (results == [] or status in (_NO_DEVICE, _INVALID_DEVICE)):
        cards = f"0 to {len(subject.machine.gpus) - 1}" if subject.machine.gpus[1:] else "only 0"
        message = f"CUDA_VISIBLE_DEVICES={chosen!r} hides every GPU. This machine has {cards}."
        return subject.found("cuda-visible-devices", message)
    if status in (_OUT_OF_MEMORY, _UNAVAILABLE):
        message = "The GPU is busy: it has no room for a tiny kernel."
        return subject.found("oom-at-library-init", message)
    if answer.get("function") == "cuInit" and status == _UNKNOWN:
        return subject.found("nvidia-uvm-not-ready")
    known = problem_for_status("cuda", answer["function"], status) if status else None
    if known and known.fault != "driver-error":
        return subject.found(known.fault)
    if status:
        cause = f"{answer['function']} gave error {status}"
    else:
        cause = "it gave a wrong number" if results else "libcuda is missing, crashed or hung"
    message = f"The driver cannot run a tiny kernel, with no TensorFlow involved: {cause}."
    return subject.found("driver-cannot-launch", message)
