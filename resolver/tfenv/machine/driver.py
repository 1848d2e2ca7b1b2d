"""Asking this machine's NVIDIA driver: NVML, then the CUDA driver library, then nvidia-smi."""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tfenv.base.processes import run_program
from tfenv.base.textfiles import read_system_file
from tfenv.base.values import DriverVersion, parse_capability, parse_driver
from tfenv.machine import problems
from tfenv.machine.model import Gpu, Problem
from tfenv.probes import probe_path

# Without persistence mode, a server with eight cards takes several seconds to wake them.
SECONDS_PER_METHOD = 15.0
# WSL2 and some sandboxes have no such file.
KERNEL_MODULE = Path("/proc/driver/nvidia/version")
Meanwhile = Callable[[], object] | None


class DriverAnswer(NamedTuple):
    method: str | None = None
    driver: DriverVersion | None = None
    cuda: str | None = None
    gpus: tuple[Gpu, ...] = ()
    problem: Problem | None = None
    free_mib: tuple[int | None, ...] = ()
    may_be_virtual: bool = False


def ask_driver(meanwhile: Meanwhile = None) -> DriverAnswer:
    """``meanwhile`` is work to do while waiting, and may be called again."""
    # CUDA_VISIBLE_DEVICES is a choice for one run, and says nothing about the machine.
    env = {key: value for key, value in os.environ.items() if key != "CUDA_VISIBLE_DEVICES"}
    return telling_answer(_all_methods({**env, "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, meanwhile))


def telling_answer(given: Iterable[DriverAnswer]) -> DriverAnswer:
    """The first that names a GPU, or else the first problem that any met."""
    answers, remaining = [], iter(given)
    for answer in remaining:
        if answer.gpus:
            return _with_cuda_facts(answer, next(remaining)) if answer.may_be_virtual else answer
        answers.append(answer)
    telling = [a for a in answers if a.problem] or [a for a in answers if a.driver]
    return telling[0] if telling else DriverAnswer()


def _with_cuda_facts(nvml: DriverAnswer, cuda: DriverAnswer) -> DriverAnswer:
    """Matched by name, since CUDA may show fewer cards, or only an instance of one."""
    lacking = [gpu.name for gpu in cuda.gpus if gpu.lacks_virtual_memory]
    gpus = tuple(
        gpu._replace(lacks_virtual_memory=any(name.startswith(gpu.name) for name in lacking))
        for gpu in nvml.gpus
    )
    return nvml._replace(gpus=gpus)


def _all_methods(env: Mapping[str, str], meanwhile: Meanwhile) -> Iterator[DriverAnswer]:
    yield from ask_libraries(["nvml", "cuda"], env, meanwhile)
    yield _ask_smi()


def ask_libraries(
    methods: Sequence[str], env: Mapping[str, str], meanwhile: Meanwhile = None
) -> Iterator[DriverAnswer]:
    """One answer for each method. A new child takes over where one hangs or crashes."""
    pending = list(methods)
    while pending:
        command = [sys.executable, "-I", "-S", str(probe_path("driver")), *pending]
        finished = run_program(command, timeout=SECONDS_PER_METHOD, env=env, meanwhile=meanwhile)
        for line in finished.output.splitlines():
            if line.startswith('{"') and line.endswith("}"):
                kernel_module = read_system_file(KERNEL_MODULE)
                yield read_answer(pending.pop(0), json.loads(line), kernel_module)
        if finished.status != 0 and pending:
            yield DriverAnswer(pending.pop(0), problem=problems.UNRESPONSIVE)


def launch_kernel(env: Mapping[str, str]) -> dict[str, Any]:
    """The probe's own answer, or none if it hung or crashed."""
    command = [sys.executable, "-I", "-S", str(probe_path("driver")), "launch"]
    lines = run_program(command, timeout=4 * SECONDS_PER_METHOD, env=env).output.splitlines()
    answers = [line for line in lines if line.startswith('{"') and line.endswith("}")]
    return dict(json.loads(answers[0])) if answers else {}


def read_answer(method: str, answer: dict[str, Any], kernel_module: str) -> DriverAnswer:
    if "status" in answer:
        return DriverAnswer(method, problem=problems.problem_in_answer(method, answer))
    if "gpus" not in answer:
        return DriverAnswer(method)
    gpus = []
    for gpu in answer["gpus"]:
        capability = gpu["compute_capability"] and parse_capability(gpu["compute_capability"])
        facts = {name: value for name, value in gpu.items() if name in Gpu._fields}
        gpus.append(Gpu(capability=capability or None, **facts))
    number = re.search(r"\b\d{3}(\.\d+){1,2}", answer["driver"] or kernel_module)
    driver = parse_driver(number[0]) if number else None
    free = tuple(gpu["free_mib"] for gpu in answer["gpus"])
    may_be_virtual = answer.get("may_be_virtual", False)
    return DriverAnswer(method, driver, answer["cuda"], tuple(gpus), None, free, may_be_virtual)


def _ask_smi() -> DriverAnswer:
    old_home = Path(os.environ.get("PROGRAMFILES", "/"), "NVIDIA Corporation", "NVSMI")
    search = os.pathsep.join([os.environ.get("PATH", ""), "/usr/lib/wsl/lib", str(old_home)])
    program = shutil.which("nvidia-smi", path=search)
    if not program:
        return DriverAnswer()
    try:
        # Unlike the table, -q cuts no names; unlike --query-gpu, it is the same on every driver.
        finished = run_program([program, "-q"], timeout=SECONDS_PER_METHOD)
    except OSError:
        return DriverAnswer()
    return answer_from_smi(None if finished.status is None else finished.output + finished.errors)


def answer_from_smi(text: str | None) -> DriverAnswer:
    """``text`` is None where it hung."""
    from tfenv.machine.smi_text import parse_smi

    if text is None:
        return DriverAnswer("nvidia-smi", problem=problems.UNRESPONSIVE)
    report = parse_smi(text)
    if not report:
        return DriverAnswer()
    return DriverAnswer("nvidia-smi", report.driver, report.cuda, report.gpus, report.problem)
