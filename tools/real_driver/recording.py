"""One file for each card and driver, and where the stand-in differs from it."""

import base64
import datetime
import json
import re
import subprocess
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tfenv.base.textfiles import read_system_file
from tfenv.machine.driver import KERNEL_MODULE
from tools.real_driver.faults import record_faults
from tools.real_driver.modules import build_own
from tools.real_driver.questions import CALLS, answer_of, ask_all, output_of
from tools.sweep.trial import ROOT

_WITH_GPU = ROOT / "tests/standin/with-gpu"
_SMI_FLAGS = (
    "",
    "-q",
    "-L",
    "--version",
    "--query-gpu=name,driver_version,compute_cap,memory.total --format=csv",
    "--query-gpu=name,driver_version,memory.total --format=csv,noheader,nounits",
)
_IDENTITY = re.compile(r"(?<=GPU-)[\da-f-]{36}|(?<=: )(?:\d{13}|0x[\da-f]{16})")


def record(scratch: Path, samples: Sequence[Path], other_libcuda: Path | None) -> dict[str, Any]:
    own = scratch / "own"
    own.mkdir()
    build_own(own)
    modules = sorted(own.iterdir())
    return {
        "date": str(datetime.date.today()),
        "inspect": json.loads(output_of([sys.executable, "-m", "tfenv", "inspect", "--json"], {})),
        "kernel_module": read_system_file(KERNEL_MODULE).partition("\n")[0],
        "smi": {flags: _smi(flags) for flags in _SMI_FLAGS},
        "errors": answer_of([*CALLS, "errors"], {}),
        "answers": ask_all({}, [*modules, *samples]),
        "faults": record_faults(scratch, other_libcuda),
        "images": {
            path.name: base64.b64encode(zlib.compress(path.read_bytes())).decode()
            for path in modules
        },
    }


def _smi(flags: str) -> str:
    """Without the numbers that tell which card it was."""
    text = output_of(["nvidia-smi", *flags.split()], {})
    return _IDENTITY.sub(lambda found: re.sub(r"[\da-f]", "0", found[0]), text)


def standin_variables(recording: dict[str, Any]) -> dict[str, str]:
    nvml, cuda = (recording["answers"]["probes"][method] for method in ("nvml", "cuda"))
    card, seen = nvml["gpus"][0], cuda["gpus"][0]
    facts = card["name"], card["compute_capability"], card["memory_mib"], seen["multiprocessors"]
    command = [str(_WITH_GPU), "|".join(map(str, facts)), nvml["driver"], nvml["cuda"], "env", "-0"]
    pairs = subprocess.check_output(command, text=True).rstrip("\0").split("\0")
    reserved = str(card["memory_mib"] - seen["memory_mib"])
    return {**dict(pair.split("=", 1) for pair in pairs), "STANDIN_RESERVED": reserved}


def compare(
    recording: dict[str, Any], scratch: Path, samples: Sequence[Path] = ()
) -> dict[str, tuple[Any, Any]]:
    """By question, the real answer and the stand-in's."""
    for name, image in recording["images"].items():
        (scratch / name).write_bytes(zlib.decompress(base64.b64decode(image)))
    modules = [*(scratch / name for name in recording["images"]), *samples]
    real = recording["answers"]
    imitated = ask_all(standin_variables(recording), modules, real["settings"])
    return {
        f"{kind}: {question}": (real[kind][question], answer)
        for kind, answers in imitated.items()
        for question, answer in answers.items()
        if question in real[kind]
    }
