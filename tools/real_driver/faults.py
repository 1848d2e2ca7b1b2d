"""Faults that are made for real, in child processes alone. No setting of the machine changes."""

import json
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tools.real_driver.questions import CALLS, NO_JIT, PROBE, Variables, answer_of, output_of

_LIMITS_GIB = (4, 16, 32, 256)


def record_faults(scratch: Path, other_libcuda: Path | None) -> dict[str, Any]:
    settings = {
        "none": {},
        "absent card": {"CUDA_VISIBLE_DEVICES": "99"},
        "card named twice": {"CUDA_VISIBLE_DEVICES": "0,0"},
        "unknown order": {"CUDA_DEVICE_ORDER": "pci_bus_id"},
        "no JIT": NO_JIT,
        "stub of CUDA": _stubs(scratch / "cuda", ["libcuda.so"]),
        "both stubs": _stubs(scratch / "both", ["libcuda.so", "libnvidia-ml.so"]),
    }
    if other_libcuda:
        settings["older libcuda"] = {"LD_LIBRARY_PATH": str(other_libcuda)}
    faults = {name: _probed(variables) for name, variables in settings.items()}
    for gib in _LIMITS_GIB:
        limited = ["prlimit", f"--as={gib << 30}"]
        taken = answer_of([*limited, *CALLS, "fill"], {})
        faults[f"address space of {gib} GiB"] = {**_probed({}, limited), "allocated_mib": taken}
    with subprocess.Popen([*CALLS, "fill"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout
        taken = json.loads(other.stdout.readline())
        faults["full card"] = {**_probed({}), "allocated_mib": taken}
    return faults


def _probed(variables: Variables, before: Sequence[str] = ()) -> dict[str, Any]:
    methods = ("nvml", "cuda", "launch")
    answers = {method: answer_of([*before, *PROBE, method], variables) for method in methods}
    smi = output_of([*before, "nvidia-smi", "--query-gpu=name", "--format=csv"], variables)
    return {"variables": variables, **answers, "smi": smi}


def _stubs(folder: Path, names: Sequence[str]) -> Variables:
    """Linked under the names that programs load, as many a Dockerfile does."""
    stubs = Path(shutil.which("nvcc") or "nvcc").parents[1] / "lib64/stubs"
    folder.mkdir()
    for name in names:
        (folder / f"{name}.1").symlink_to(stubs / name)
    return {"LD_LIBRARY_PATH": str(folder)}
