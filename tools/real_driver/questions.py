"""What both the real driver and the stand-in are asked."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from tfenv.probes import probe_path

CALLS = [sys.executable, "-I", "-S", str(Path(__file__).with_name("calls.py"))]
PROBE = [sys.executable, "-I", "-S", str(probe_path("driver"))]
# With its cache, the driver would load what it compiled before.
NO_JIT = {"CUDA_DISABLE_PTX_JIT": "1", "CUDA_CACHE_DISABLE": "1"}
_CHOICES = (
    *("", "-1", "0", "1", "99", "0,99", "99,0", "0,0", "0,-1", "-1,0", "0,", " 0", "0 ", "00"),
    *('"0"', "[0]", "0;1", "all", "none", "NoDevFiles", "cuda:0", "GPU-ffffffff", "MIG-ffffffff"),
)
SETTINGS = (
    *(f"CUDA_VISIBLE_DEVICES={choice}" for choice in _CHOICES),
    *(f"CUDA_DEVICE_ORDER={order}" for order in ("PCI_BUS_ID", "FASTEST_FIRST", "pci_bus_id", "")),
)
Variables = Mapping[str, str]
_Question = TypeVar("_Question")


def output_of(command: Sequence[str], variables: Variables) -> str:
    env = {**os.environ, **variables}
    done = subprocess.run(command, env=env, input="", capture_output=True, text=True, timeout=600)
    return done.stdout


def answer_of(command: Sequence[str], variables: Variables) -> Any:
    """None if it crashed. A stub prints a warning before it."""
    lines = output_of(command, variables).splitlines()
    return next((json.loads(line) for line in lines if line[:1] in [*"{0123456789"]), None)


def ask_all(
    variables: Variables, modules: Sequence[Path], settings: Iterable[str] = SETTINGS
) -> dict[str, Any]:
    """By question, the answers of the driver that ``variables`` lead to."""

    def under(setting: str) -> int:
        name, _, value = setting.partition("=")
        return int(answer_of([*PROBE, "launch"], {**variables, name: value}).get("status", 0))

    def load_each(more: Variables) -> dict[str, int | None]:
        eager = {**variables, **more, "CUDA_MODULE_LOADING": "EAGER"}
        statuses = _each(lambda path: answer_of([*CALLS, "load", str(path)], eager), modules)
        return {path.name: status for path, status in statuses.items()}

    return {
        "probes": {method: answer_of([*PROBE, method], variables) for method in ("nvml", "cuda")},
        "edges": answer_of([*CALLS, "edges"], variables),
        "settings": _each(under, settings),
        "modules": load_each({}),
        "modules without JIT": load_each(NO_JIT),
    }


def _each(ask: Callable[[_Question], Any], questions: Iterable[_Question]) -> dict[_Question, Any]:
    ordered = list(questions)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return dict(zip(ordered, pool.map(ask, ordered), strict=True))
