"""Running the programs of tests/tf1 in an environment, and comparing two sets of results."""

import json
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tools.sweep.trial import ROOT

PROGRAMS = ROOT / "tests/tf1/programs"
CASES = ROOT / "tests/tf1/cases"
RECORDED = ROOT / "tests/tf1/recorded.json"
RECORDED_PROGRAMS = ["core", "contrib_layers", "contrib_rnn", "contrib_others", "both_keras"]
TOLERANCE = 1e-4


def results_of(python: Path, programs: Sequence[str]) -> dict[str, Any]:
    command = [str(python), "harness.py", *programs]
    output = subprocess.run(command, cwd=PROGRAMS, stdout=subprocess.PIPE, check=True).stdout
    return dict(json.loads(output.splitlines()[-1]))


def differences(real: Any, layered: Any, place: str = "") -> Iterator[str]:
    """What 1.15 refuses does not count."""
    if real == "refused" or (isinstance(real, Mapping) and "error" in real):
        return
    if isinstance(real, Mapping) and isinstance(layered, Mapping) and real.keys() <= layered.keys():
        for key in real:
            yield from differences(real[key], layered[key], f"{place}/{key}")
    elif isinstance(real, list) and isinstance(layered, list) and len(real) == len(layered):
        for index, pair in enumerate(zip(real, layered, strict=True)):
            yield from differences(pair[0], pair[1], f"{place}/{index}")
    elif isinstance(real, float) and isinstance(layered, float):
        if abs(real - layered) > TOLERANCE * max(1, abs(real)):
            yield f"{place}: {layered}, not {real}"
    elif real != layered:
        yield f"{place}: {str(layered)[:200]}, not {str(real)[:200]}"


def case_differences(python: Path, name: str, scratch: Path) -> list[str]:
    """Runs one whole program of tests/tf1/cases, in a copy, since some write files."""
    folder = shutil.copytree(CASES / name, scratch / name)
    output = subprocess.check_output([str(python), "run.py"], cwd=folder)
    expected = json.loads((folder / "expected.json").read_text())
    return list(differences(expected, json.loads(output.splitlines()[-1]), name))
