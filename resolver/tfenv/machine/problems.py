"""The ways in which a driver fails, and how each shows itself."""

import re
from collections.abc import Mapping
from typing import Any

from tfenv.machine.model import Problem

NOT_INSTALLED = Problem(
    "driver-missing",
    "There is an NVIDIA GPU, but no NVIDIA driver was found.",
    "Install NVIDIA's driver and restart. In a container, start it with the GPU "
    "(docker run --gpus all).",
)
NOT_LOADED = Problem(
    "driver-not-loaded",
    "The NVIDIA driver is not running.",
    "Restart the machine. If that does not help, reinstall the driver for this kernel; "
    "Secure Boot also keeps an unsigned driver from loading.",
)
MISMATCH = Problem(
    "driver-library-mismatch",
    "The running NVIDIA driver and its libraries have different versions, as after an update.",
    "Restart the machine.",
)
BLOCKED = Problem(
    "gpu-access-blocked",
    "The operating system blocks access to the GPU.",
    "Under WSL2, update Windows and its NVIDIA driver, then run `wsl --shutdown`. "
    "On Linux, check the permissions of /dev/nvidia*.",
)
UNRESPONSIVE = Problem(
    "driver-unresponsive",
    "The NVIDIA driver crashed, or did not answer in time.",
    "Try again, then restart the machine. On a server, nvidia-persistenced keeps it ready.",
)
GPU_LOST = Problem(
    "gpu-lost",
    "The NVIDIA driver cannot reach the GPU.",
    "Restart the machine, and look for NVRM lines in the kernel's log.",
)
STUB = Problem(
    "driver-stub",
    "A stub, which is only for linking, is loaded in place of the NVIDIA driver's library.",
    "Take the folder of the stub, or of the link to it, out of LD_LIBRARY_PATH.",
)
UNKNOWN = Problem(
    "driver-error",
    "The NVIDIA driver reported an error.",
    "Restart the machine or the container, then reinstall the driver if it persists.",
)

# From nvml.h and cuda.h. CUDA's 100, no device, and 34, a stub library, say nothing is there.
_BY_STATUS: dict[str, dict[int, Problem | None]] = {
    "nvml": {4: BLOCKED, 9: NOT_LOADED, 12: None, 15: GPU_LOST, 17: BLOCKED, 18: MISMATCH},
    "cuda": {34: None, 100: None, 803: MISMATCH, 804: MISMATCH},
}
# Older stubs give -1.
_STUB_STATUSES = (34, -1)
_BY_TEXT = (
    (r"is a stub library", STUB),
    (r"driver/library version mismatch", MISMATCH),
    (r"couldn.?t communicate with the nvidia driver|driver not loaded", NOT_LOADED),
    (r"gpu access blocked|insufficient permissions", BLOCKED),
    (r"unable to determine the device handle|gpu is lost|no devices were found", GPU_LOST),
    (r"couldn.?t find (libnvidia-ml|nvml)|nvml shared library not found", NOT_INSTALLED),
    (r"nvidia-smi.{0,40}(not found|not recognized|不是内部或外部命令|未找到命令)", NOT_INSTALLED),
    (r"command not found: nvidia-smi|无法将.nvidia-smi", NOT_INSTALLED),
    (r"failed to initialize nvml|nvidia-smi has failed", UNKNOWN),
)


def problem_in_answer(method: str, answer: Mapping[str, Any]) -> Problem | None:
    """``answer`` is the probe's. A stub hides something only where the driver's device is there."""
    if not (status := answer.get("status")):
        return None
    library = answer.get("library") or ""
    is_stub = "/stubs/" in library or (method == "cuda" and status in _STUB_STATUSES)
    if is_stub and answer.get("has_device"):
        return STUB._replace(message=f"{STUB.message} It is {library}.") if library else STUB
    return problem_for_status(method, answer["function"], status)


def problem_for_status(method: str, function: str, status: int) -> Problem | None:
    unknown = UNKNOWN._replace(message=f"The NVIDIA driver's {function} gave error {status}.")
    return _BY_STATUS[method].get(status, unknown)


def problem_in_text(text: str) -> Problem | None:
    flat = " ".join(text.lower().split())
    return next((problem for pattern, problem in _BY_TEXT if re.search(pattern, flat)), None)
