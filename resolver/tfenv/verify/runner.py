"""Running the checks in order, and reaching the verdict."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tfenv.cluster.describing import Node
from tfenv.machine.model import Machine
from tfenv.matrix.model import Matrix
from tfenv.progress import Progress
from tfenv.verify import kernel_checks, setup_checks
from tfenv.verify.causes import explain_failure
from tfenv.verify.compiler_check import check_compiler
from tfenv.verify.report import WRONG_NUMBERS, Check, Report
from tfenv.verify.session import Session, WorkloadError
from tfenv.verify.setup_checks import Examination

# Each check, with those that must not have failed before it.
Steps = Mapping[str, tuple[Callable[[Examination], Check], Sequence[str]]]
WORKLOAD_VARIABLES = {"TF_FORCE_GPU_ALLOW_GROWTH": "true"}
_AFTER_MATMUL = ("import", "gpu-listed", "matmul")
CHECKS: Steps = {
    "import": (setup_checks.check_import, ()),
    "cuda-build": (setup_checks.check_cuda_build, ("import",)),
    "libraries": (setup_checks.check_libraries, ("import",)),
    "compiler": (check_compiler, ("import",)),
    "driver": (setup_checks.check_driver, ("import",)),
    "gpu-listed": (setup_checks.check_gpu_listed, ("import",)),
    "matmul": (kernel_checks.check_matmul, ("import", "gpu-listed")),
    "convolution": (kernel_checks.check_convolution, _AFTER_MATMUL),
    "network": (kernel_checks.check_network, _AFTER_MATMUL),
    "first-use": (kernel_checks.check_first_use, _AFTER_MATMUL),
    "xla": (kernel_checks.check_xla, _AFTER_MATMUL),
    "train": (kernel_checks.check_train, _AFTER_MATMUL),
}
# Reported among the checks of the set-up, but it can compile only once a GPU has started.
_RUNS_AFTER = {"compiler": "matmul"}


class Subject(NamedTuple):
    """The environment to verify. ``own_prefix`` and ``planned`` are set where tfenv built it."""

    python: Path
    own_prefix: Path | None = None
    planned: str | None = None
    cpu_wanted: bool = False
    ignored_gpus: Sequence[str] = ()


def run_checks(
    subject: Subject,
    machine: Machine,
    matrix: Matrix,
    *,
    timeout: float,
    data: dict[str, Path] | None,
    progress: Progress,
) -> Report:
    """With ``data``, the files of Fashion-MNIST, the two long workloads run too."""
    machine = with_ignored_gpus(machine, subject.ignored_gpus)
    env = {**os.environ, **hiding_ignored_gpus(machine, os.environ), **WORKLOAD_VARIABLES}
    env.pop("TF_CPP_MIN_LOG_LEVEL", None)
    if subject.cpu_wanted:
        env["CUDA_VISIBLE_DEVICES"] = "-1"
    session = Session(subject.python, env, timeout, lambda _: None)
    try:
        return check_in(session, subject, machine, matrix, progress, data=data)
    finally:
        session.close()


def check_in(
    session: Session,
    subject: Subject,
    machine: Machine,
    matrix: Matrix,
    progress: Progress,
    *,
    data: dict[str, Path] | None = None,
    node: Node | None = None,
) -> Report:
    """Without ``node``, the session is on this machine."""
    steps = dict(CHECKS)
    if data:
        steps["fashion-mnist"] = (kernel_checks.fashion_mnist_check(data), _AFTER_MATMUL)
        steps["benchmark"] = (kernel_checks.check_benchmark, _AFTER_MATMUL)
    exam = Examination(
        matrix=matrix,
        machine=machine,
        session=session,
        env=node.variables if node else session.env,
        own_prefix=subject.own_prefix,
        planned=subject.planned,
        cpu_wanted=subject.cpu_wanted,
        node=node,
    )
    if not node:
        session.on_slow = lambda call: progress.remark(_slow(call, exam))
    checks = examine(exam, steps, progress)
    return Report(python=str(subject.python), verdict=verdict(exam, checks), checks=checks)


def examine(exam: Examination, steps: Steps, progress: Progress) -> tuple[Check, ...]:
    checks: dict[str, Check] = {}
    stopped = None
    for name in _running_order(steps):
        run, requires = steps[name]
        progress.count(f"checks, at {name}", len(checks), len(steps))
        blocked = next((f"{other} failed" for other in requires if _blocks(checks[other])), None)
        if reason := stopped or blocked:
            checks[name] = Check(name, "skipped", reason)
            continue
        try:
            checks[name] = run(exam)
        except WorkloadError as error:
            checks[name] = explain_failure(name, error, exam.matrix, exam.free_gpu_mib)
            if error.timed_out or error.ended_job:
                stopped = "the time ran out" if error.timed_out else f"the job ended at {name}"
        if exam.lacks_driver:
            stopped = "TensorFlow could not be imported"
    return tuple(checks[name] for name in steps)


def _running_order(steps: Steps) -> list[str]:
    order = list(steps)
    for name, earlier in _RUNS_AFTER.items():
        if name in steps and earlier in steps:
            order.remove(name)
            order.insert(order.index(earlier) + 1, name)
    return order


def _blocks(check: Check) -> bool:
    """After wrong numbers the device still runs, and the other checks show how much is wrong."""
    return check.status == "failed" and check.code != WRONG_NUMBERS


def verdict(exam: Examination, checks: Sequence[Check]) -> str:
    if any(check.status == "failed" for check in checks):
        return "failed"
    if exam.gpus:
        return "gpu"
    if exam.lacks_driver or (exam.uses_cuda and not exam.needs):
        return "untested"
    return "ready" if exam.uses_cuda else "cpu"


def with_ignored_gpus(machine: Machine, names: Sequence[str]) -> Machine:
    if all(gpu.name in names for gpu in machine.gpus):
        return machine
    return replace(machine, gpus=tuple(g._replace(ignored=g.name in names) for g in machine.gpus))


def hiding_ignored_gpus(machine: Machine, env: Mapping[str, str]) -> dict[str, str]:
    """The variables that leave out --ignore-gpu's cards, unless ``env`` has chosen cards."""
    if machine.used_gpus == machine.gpus or "CUDA_VISIBLE_DEVICES" in env:
        return {}
    visible = [str(index) for index, gpu in enumerate(machine.gpus) if not gpu.ignored]
    return {"CUDA_DEVICE_ORDER": "PCI_BUS_ID", "CUDA_VISIBLE_DEVICES": ",".join(visible)}


def _slow(call: str, exam: Examination) -> str:
    if call == "load_tensorflow":
        return "Still importing TensorFlow. The first import compiles its Python files."
    if call in ("fashion_mnist", "time_product") or not exam.has_gpu:
        return f"Still running {call.replace('_', ' ')}."
    build = exam.needs.official if exam.needs else None
    capabilities = [gpu.capability for gpu in exam.machine.used_gpus if gpu.capability]
    if build and all(map(build.code.machine_code_for, capabilities)):
        return "The GPU is slow to start. Its libraries load their kernels on first use."
    return (
        "The driver is probably compiling TensorFlow's PTX for this GPU. That can take half an "
        "hour, once: the result is cached for later starts."
    )
