"""Sending work down each route to a GPU kernel: on stand-in cards, or on this machine's own."""

import json
import os
import re
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tfenv import inspect_machine
from tfenv.base.processes import describe_status
from tfenv.verify.report import WRONG_NUMBERS
from tools.sweep.trial import CARD, DRIVER, ROOT, run_in

CAPABILITIES = (
    *("3.7", "5.2", "6.1", "7.0", "7.5", "8.0", "8.6", "8.9"),
    *("9.0", "10.0", "10.3", "12.0", "12.1"),
)
STEPS = ROOT / "tests/standin/steps.py"
WITH_DEVICE = ROOT / "tests/standin/with-device"
# The last driver for Kepler, and the last that serves all the others.
_KEPLER_DRIVER, _OTHER_DRIVER = ("470.256.02", "11.4"), ("580.95.05", "13.0")
_TFENV = (sys.executable, "-m", "tfenv")
_ERROR = re.compile(
    r"(?m)^(?:LLVM ERROR: |.*?\bF(?:\d{4})? .*?\] |[\w.]*(?:Error|Exception): |.*? RAW: .*?: "
    r"| +\(0\) [\w ]+: )(.+)"
)


def try_launches(version: str, source: str, folder: Path) -> dict[str, Any]:
    """One build, on each capability in turn. ``fault`` is about the build and verify's checks."""
    created = _create(version, source, ["--gpu", CARD, "--driver", DRIVER], folder)
    if "error" in created:
        return {"fault": created["error"]["message"]}
    prefix = Path(created["prefix"])
    fault = rehearse_checks(prefix)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = pool.map(lambda each: launch(prefix, on_stand_in(prefix, each)), CAPABILITIES)
        return {"fault": fault, "capabilities": dict(zip(CAPABILITIES, outcomes, strict=True))}


def try_own_card(version: str, folder: Path) -> dict[str, Any]:
    """The same steps and checks on a real GPU, where the numbers must also be right."""
    gpus = inspect_machine().gpus
    if len({gpu.capability for gpu in gpus}) != 1:
        sys.exit("This needs a machine whose NVIDIA GPUs are all of one architecture.")
    created = _create(version, "pip", ["--ignore-rule", "launch"], folder)
    if "error" in created:
        return {"fault": created["error"]["message"]}
    prefix = Path(created["prefix"])
    outcome = launch(prefix, ())
    if not outcome["error"]:
        report = json.loads(
            run_in([*_TFENV, "verify", str(prefix), "--full", "--json"], folder).stdout
        )
        if "error" in report:
            return {"fault": report["error"]["message"]}
        is_right = outcome["outcome"] == "ran" and report["verdict"] == "gpu"
        if not is_right:
            outcome = {"outcome": "fails", "error": report["cause"] or "the numbers are wrong"}
    return {"fault": None, "capabilities": {str(gpus[0].capability): outcome}}


def on_stand_in(prefix: Path, capability: str) -> list[str]:
    """The start of a command in which the prefix's TensorFlow gets such a card."""
    driver = _KEPLER_DRIVER if capability.startswith("3.") else _OTHER_DRIVER
    return [str(WITH_DEVICE), str(prefix), f"NVIDIA Graphics Device|{capability}|8192", *driver]


def launch(prefix: Path, wrapper: Sequence[str]) -> dict[str, str | None]:
    """With no activation. The outcome is ran, launches, launches from PTX, no code or fails."""
    env = {**os.environ, "PATH": os.defpath}
    finished = run_in([*wrapper, str(prefix / "bin/python"), str(STEPS)], prefix.parent, env)
    log = finished.stderr
    # TensorFlow only logs some of the modules that the driver refuses.
    if "nothing for the card" in log or "minimum required Cuda capability" in log:
        return {"outcome": "no code", "error": "it has no code for the card"}
    if finished.returncode:
        ended = f"Python {describe_status(finished.returncode)}"
        step = "".join(re.findall(r"(?m)^step: (.*)", log)[-1:])
        return {"outcome": "fails", "error": _first_sentence(log) or ended, "step": step}
    if "with right numbers" in finished.stdout:
        return {"outcome": "ran", "error": None}
    is_ptx = "step: prebuilt" in log and "only ptx" in log.partition("step: generated")[0]
    return {"outcome": "launches from PTX" if is_ptx else "launches", "error": None}


def rehearse_checks(prefix: Path) -> str | None:
    """What kept one of verify's checks from reaching its comparison of numbers, if anything."""
    command = [*on_stand_in(prefix, "7.5"), *_TFENV, "verify", str(prefix), "--full", "--json"]
    report = json.loads(run_in(command, prefix.parent).stdout)
    if "error" in report:
        return str(report["error"]["message"])
    for check in report["checks"]:
        if check["status"] == "failed" and check["code"] != WRONG_NUMBERS:
            return f"{check['name']}: {check['detail']}"
    return None if report["code"] == WRONG_NUMBERS else f"verify said {report['verdict']}"


def _create(version: str, source: str, flags: Sequence[str], folder: Path) -> dict[str, Any]:
    command = [*_TFENV, "create", "trial", "--json", "--no-verify", "--tf", version]
    return dict(json.loads(run_in([*command, "--source", source, *flags], folder).stdout))


def _first_sentence(log: str) -> str:
    """Of the last error, without this machine's paths or TensorFlow's names for its nodes."""
    errors = _ERROR.findall(log) or [""]
    innermost = errors[-1].rpartition("output: ")[2] or errors[-1]
    text = re.sub(r"\{\{.*?\}\}|\[Op:.*|(?<!\S)/\S+/(?=\S)", "", innermost)
    return " ".join(re.split(r"\.\s| for %", text)[0].split())[:160]
