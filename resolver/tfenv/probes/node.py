"""Describes a node of a cluster, as one line of JSON. It is sent there, and needs no file."""

import glob
import json
import os
import platform
import subprocess
import sys
from contextlib import suppress
from typing import Any, Dict, List, Optional

# The text of driver.py. tfenv fills it in.
DRIVER = ""


def read(path: str) -> str:
    try:
        with open(path) as file:
            return file.read()
    except OSError:
        return ""


def output_of(command: List[str], env: Dict[str, str]) -> Optional[str]:
    """None if it hung. A faulty driver does that to its callers."""
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env=env, timeout=30
        )
    except subprocess.TimeoutExpired:
        return None
    except OSError:
        return ""
    return done.stdout.decode(errors="replace")


def describe() -> Dict[str, Any]:
    system, env = platform.uname(), dict(os.environ)
    devices = glob.glob("/sys/bus/pci/devices/*")
    cards = [path for path in devices if read(path + "/class").startswith("0x03")]
    said = {name: output_of([sys.executable, "-c", DRIVER, name], env) for name in ("nvml", "cuda")}
    has_answer = any('"gpus"' in (text or "") for text in said.values())
    flags = [line for line in read("/proc/cpuinfo").splitlines() if line.startswith("flags")]
    glibc = None
    with suppress(OSError, ValueError):
        if sys.platform == "linux":
            glibc = os.confstr("CS_GNU_LIBC_VERSION")
    return {
        "system": [system.system, system.machine, system.release],
        "glibc": glibc,
        "cpu_flags": flags[0].split() if flags else [],
        "cards": [
            [read(f"{path}/{key}").strip()[2:] for key in ("vendor", "device")] for path in cards
        ]
        if devices
        else None,
        "kernel_module": read("/proc/driver/nvidia/version"),
        "meminfo": read("/proc/meminfo"),
        "variables": {name: env[name] for name in env if name == "CUDA_VISIBLE_DEVICES"},
        "libraries": said,
        "smi": "" if has_answer else output_of(["nvidia-smi", "-q"], env),
    }


if __name__ == "__main__":
    print("\ntfenv-node:" + json.dumps(describe()), flush=True)
