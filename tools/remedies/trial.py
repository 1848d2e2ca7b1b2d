"""The steps of trying a remedy: a build, a program that fails in it, and explain's command."""

import json
import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from tools.sweep.trial import ROOT, run_in

FAULTS = Path(__file__).with_name("faults.toml")
RECORD = ROOT / "tests/data/remedies.json"
TFENV = [sys.executable, "-m", "tfenv"]
_QUICKLY = ["--cpu", "--no-verify", "--json"]


class NotCuredError(Exception):
    pass


def create(arguments: list[str], folder: Path) -> None:
    created = json.loads(run_in([*TFENV, *arguments, *_QUICKLY], folder).stdout)
    if "error" in created:
        raise NotCuredError(f"tfenv {shlex.join(arguments)}: {created['error']['message']}")


def run_program(program: str, folder: Path) -> CompletedProcess[str]:
    (folder / "program.py").write_text(program)
    return run_in([*TFENV, "run", "--", "python", "program.py"], folder)


def explanation_of(log: str, folder: Path, target: str | None = "default") -> dict[str, Any]:
    (folder / "error.log").write_text(log)
    targets = [target] if target else []
    answer = run_in([*TFENV, "explain", "error.log", *targets, "--json"], folder)
    return dict(json.loads(answer.stdout))


def offered_command(explanation: Mapping[str, Any]) -> str:
    findings = explanation["findings"]
    return (findings[0]["command"] if findings else None) or ""


def without_places(log: str, folder: Path) -> str:
    """Without this machine's folders, and without the addresses that packages print."""
    start, log = re.escape(str(folder)), re.sub(r"https?://[^\s>']+", "ADDRESS", log)
    return re.sub(rf"{start}/", "", re.sub(rf"{start}/\S*?(?=/lib/)", "/env", log))
