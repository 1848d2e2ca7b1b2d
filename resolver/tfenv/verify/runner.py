"""Running the checks in order, and reaching the verdict."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tfenv.base.progress import Progress
from tfenv.machine.model import Machine
from tfenv.solve.installed import SLOW_START
from tfenv.verify import kernel_checks, setup_checks
from tfenv.verify.causes import explain_failure
from tfenv.verify.compiler_check import check_compiler
from tfenv.verify.report import WRONG_NUMBERS, Check, Report
from tfenv.verify.session import Session, WorkloadError
from tfenv.verify.state import VerifyState, Workload

_DEVICE_WORKS = ("import", "gpu-listed", "matmul")


class Step(NamedTuple):
    """``requires`` must not have failed. ``runs_after`` delays it past its place in the report."""

    run: Callable[[VerifyState], Check]
    requires: Sequence[str] = ("import",)
    runs_after: str | None = None
    only_with_full: bool = False
    only_with_layer: bool = False


CHECKS = {
    "import": Step(setup_checks.check_import, ()),
    "cuda-build": Step(setup_checks.check_cuda_build),
    "libraries": Step(setup_checks.check_libraries),
    # It can compile only once a GPU has started.
    "compiler": Step(check_compiler, runs_after="matmul"),
    "driver": Step(setup_checks.check_driver),
    "gpu-listed": Step(setup_checks.check_gpu_listed),
    "matmul": Step(kernel_checks.check_matmul, ("import", "gpu-listed")),
    "convolution": Step(kernel_checks.check_convolution, _DEVICE_WORKS),
    "network": Step(kernel_checks.check_network, _DEVICE_WORKS),
    "first-use": Step(kernel_checks.check_first_use, _DEVICE_WORKS),
    "xla": Step(kernel_checks.check_xla, _DEVICE_WORKS),
    "train": Step(kernel_checks.check_train, _DEVICE_WORKS),
    "tf1-layer": Step(kernel_checks.check_tf1_layer, _DEVICE_WORKS, only_with_layer=True),
    "fashion-mnist": Step(kernel_checks.check_fashion_mnist, _DEVICE_WORKS, only_with_full=True),
    "benchmark": Step(kernel_checks.check_benchmark, _DEVICE_WORKS, only_with_full=True),
}


def verify_here(workload: Workload, machine: Machine, progress: Progress) -> Report:
    machine = machine.ignoring(workload.prefix.ignored_gpus)
    env = {**os.environ, **machine.hiding_variables(os.environ), **workload.variables}
    with Session(workload.prefix.python, env, workload.timeout) as session:
        state = VerifyState(workload=workload, machine=machine, session=session)
        session.on_slow = lambda call: progress.remark(_slow(call, state))
        return run_checks(state, progress)


def run_checks(state: VerifyState, progress: Progress) -> Report:
    is_full = bool(state.workload.data)
    names = [name for name, step in CHECKS.items() if is_full or not step.only_with_full]
    if not state.workload.prefix.has_tf1_layer:
        names = [name for name in names if not CHECKS[name].only_with_layer]
    checks: dict[str, Check] = {}
    stopped = None
    for name in sorted(names, key=_turn):
        progress.count(f"checks, at {name}", len(checks), len(names))
        blocked = [f"{other} failed" for other in CHECKS[name].requires if _blocks(checks[other])]
        if stopped or blocked:
            checks[name] = Check(name, "skipped", stopped or blocked[0])
            continue
        try:
            checks[name] = _with_known_cause(CHECKS[name].run(state), state)
        except WorkloadError as error:
            failure = explain_failure(name, error, state.matrix, state.free_gpu_mib)
            checks[name] = _with_known_cause(failure, state)
            if error.timed_out or error.ended_job:
                stopped = "the time ran out" if error.timed_out else f"the job ended at {name}"
        if state.lacks_driver:
            stopped = "TensorFlow could not be imported"
    results = tuple(checks[name] for name in names)
    python = str(state.workload.prefix.python)
    verdict, sought = _verdict(state, results), sorted(state.session.sought_modules)
    return Report(python=python, verdict=verdict, checks=results, sought_modules=sought)


def _turn(name: str) -> tuple[int, bool]:
    earlier = CHECKS[name].runs_after
    return list(CHECKS).index(earlier or name), earlier is not None


def _with_known_cause(check: Check, state: VerifyState) -> Check:
    """A kernel that fails on a card which the GPU rules reject gets their reason as its remedy."""
    faults = [fault for fault in state.faults if fault != SLOW_START]
    if not (faults and state.gpus and check.status == "failed"):
        return check
    known = state.failure(check.name, check.detail, faults[0])
    remedy = f"{state.faults[faults[0]]} {known.remedy}"
    return check._replace(remedy=remedy, code=check.code or known.code)


def _blocks(check: Check) -> bool:
    """After wrong numbers the device still runs, and the other checks show how much is wrong."""
    return check.status == "failed" and check.code != WRONG_NUMBERS


def _verdict(state: VerifyState, checks: Sequence[Check]) -> str:
    if any(check.status == "failed" for check in checks):
        return "failed"
    if state.gpus:
        return "gpu"
    if state.lacks_driver or (state.uses_cuda and not state.required):
        return "untested"
    return "ready" if state.uses_cuda else "cpu"


def _slow(call: str, state: VerifyState) -> str:
    if call == "load_tensorflow":
        return "Still importing TensorFlow. The first import compiles its Python files."
    if call in ("fashion_mnist", "time_product") or not state.has_gpu:
        return f"Still running {call.replace('_', ' ')}."
    if state.required and state.required.official and SLOW_START not in state.faults:
        return "The GPU is slow to start. Its libraries load their kernels on first use."
    return (
        "The driver is probably compiling TensorFlow's PTX for this GPU. That can take half an "
        "hour, once: the result is cached for later starts."
    )
