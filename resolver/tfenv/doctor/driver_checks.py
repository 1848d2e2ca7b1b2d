"""Faults in the driver, in what it lets a process see, and between the build and the card."""

import os
from collections.abc import Iterator

from tfenv.doctor.launch_check import check_launch, of_problem
from tfenv.doctor.subject import CheckResult, Subject
from tfenv.machine.driver import launch_kernel
from tfenv.machine.other_vendors import other_gpus_text

_CONTAINER_FILES = ("/.dockerenv", "/run/.containerenv", "/.singularity.d")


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
        yield of_problem(subject, machine.problems[0])
    elif not machine.gpus:
        yield _no_gpu(subject, in_container)
    elif machine.has_no_mig_instance:
        yield subject.found("mig-no-instance")
    else:
        yield check_launch(subject, launch_kernel(subject.env))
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
