"""Whether the driver runs a tiny kernel, and why not. Most reasons are settings of the process."""

from typing import Any

from tfenv.doctor.subject import CheckResult, Subject
from tfenv.machine import problems
from tfenv.machine.model import Problem

# From cuda.h.
_OUT_OF_MEMORY, _UNAVAILABLE, _NO_DEVICE, _INVALID_DEVICE, _UNKNOWN = 2, 46, 100, 101, 999
_NO_JIT_COMPILER, _JIT_DISABLED = 221, 223
_DEVICE_ORDERS = (None, "FASTEST_FIRST", "PCI_BUS_ID")
_JIT_SWITCHES = ("CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT")
_Answer = dict[str, Any]


def check_launch(subject: Subject, answer: _Answer) -> CheckResult:
    """``answer`` is the probe's."""
    results = answer.get("launched")
    if results and all(results):
        return _address_limit(subject, answer) or subject.found("driver-works")
    return (
        _hidden_gpus(subject, answer)
        or _foreign_library(subject, answer)
        or _no_memory(subject, answer)
        or _no_compiler(subject, answer)
        or _fault_of_driver(subject, answer)
    )


def of_problem(subject: Subject, problem: Problem) -> CheckResult:
    found = subject.found(problem.fault, problem.message).changed(advice=problem.remedy)
    # A repair changes nothing outside the environment.
    return found.changed(command=None) if problem.code == problems.STUB.code else found


def _hidden_gpus(subject: Subject, answer: _Answer) -> CheckResult | None:
    status, chosen = answer.get("status"), subject.env.get("CUDA_VISIBLE_DEVICES")
    order = subject.env.get("CUDA_DEVICE_ORDER")
    if status == _INVALID_DEVICE and order not in _DEVICE_ORDERS:
        message = f"CUDA_DEVICE_ORDER={order!r} is no order that the driver knows."
        found = subject.found("cuda-visible-devices", f"{message} It then hides every GPU.")
        return found.changed(advice="Unset it, or set it to PCI_BUS_ID.")
    is_hidden = answer.get("launched") == [] or status in (_NO_DEVICE, _INVALID_DEVICE)
    if chosen is None or not is_hidden:
        return None
    cards = f"0 to {len(subject.machine.gpus) - 1}" if subject.machine.gpus[1:] else "only 0"
    names = chosen.split(",")
    why = "It names a card twice." if len({*names}) < len(names) else f"This machine has {cards}."
    message = f"CUDA_VISIBLE_DEVICES={chosen!r} hides every GPU. {why}"
    return subject.found("cuda-visible-devices", message)


def _foreign_library(subject: Subject, answer: _Answer) -> CheckResult | None:
    """The driver has just described its cards, so it runs, and a restart would change nothing."""
    problem = problems.problem_in_answer("cuda", answer)
    if problem and problem.code == problems.STUB.code:
        return of_problem(subject, problem)
    if problem != problems.MISMATCH:
        return None
    if not answer.get("library"):
        return subject.found(problem.fault)
    message = (
        f"{answer['library']} does not belong to the running driver, {subject.machine.driver}."
    )
    advice = "Take its folder out of LD_LIBRARY_PATH, or out of the folders of ldconfig."
    return subject.found(problem.fault, message).changed(advice=advice)


def _no_memory(subject: Subject, answer: _Answer) -> CheckResult | None:
    status = answer.get("status")
    if status == _OUT_OF_MEMORY and (limit := _address_limit(subject, answer)):
        return limit.changed(severity="fatal")
    if status not in (_OUT_OF_MEMORY, _UNAVAILABLE):
        return None
    found = subject.found(
        "oom-at-library-init", "The GPU is busy: it has no room for a tiny kernel."
    )
    advice = "End the other programs that nvidia-smi lists, or choose a free card."
    return found.changed(advice=advice, command=None)


def _address_limit(subject: Subject, answer: _Answer) -> CheckResult | None:
    """CUDA maps the card's memory into the process, on top of some GiB of its own."""
    limit = answer.get("address_limit_mib")
    largest = max(gpu.memory_mib or 0 for gpu in subject.machine.gpus)
    # Starting takes none of the card's memory, so there the limit alone can be the reason.
    if not limit or (limit > largest and answer.get("function") != "cuInit"):
        return None
    effect = "too little for CUDA to start"
    if "launched" in answer:
        effect = "which probably keeps CUDA from using all of the card"
    message = f"The address space is limited to {limit} MiB, {effect}."
    advice = "Run `ulimit -v unlimited`. On a cluster, ask for a job without that limit."
    return subject.found("process-limit", message).changed(advice=advice, severity="degraded")


def _no_compiler(subject: Subject, answer: _Answer) -> CheckResult | None:
    """A build that has machine code for the card can do without the driver's compiler."""
    if answer.get("status") not in (_NO_JIT_COMPILER, _JIT_DISABLED):
        return None
    switch = next((name for name in _JIT_SWITCHES if name in subject.env), None)
    message = f"{switch} is set, so the driver compiles no PTX." if switch else None
    found = subject.found("ptx-jit-unavailable", message).changed(severity="degraded")
    return found.changed(advice="Unset it.") if switch else found


def _fault_of_driver(subject: Subject, answer: _Answer) -> CheckResult:
    status = answer.get("status")
    if answer.get("function") == "cuInit" and status == _UNKNOWN:
        return subject.found("nvidia-uvm-not-ready")
    if status:
        cause = f"{answer['function']} gave error {status}"
    elif answer.get("launched"):
        cause = "it gave a wrong number"
    else:
        cause = "libcuda is missing, crashed or hung"
    message = f"The driver cannot run a tiny kernel, with no TensorFlow involved: {cause}."
    return subject.found("driver-cannot-launch", message)
