"""Daily work in an environment of 2.22 with CUDA, against uv's in a project of its own."""

import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from uv import find_uv_bin

from tools.benchmark.timing import TFENV, Command, Figure, medians, seconds
from tools.sweep.trial import CARD, DRIVER

_PROJECT = """\
[project]
name = "peer"
version = "1"
requires-python = "==3.12.*"
dependencies = ["tensorflow[and-cuda]==2.22.0"]
[tool.uv]
environments = ["sys_platform == 'linux' and platform_machine == 'x86_64'"]
"""
# Small wheels that need no others.
_ADDED = ("tqdm", "tabulate", "easydict", "natsort", "docopt-ng")


def daily_figures(work: Path) -> Iterator[Figure]:
    uv = find_uv_bin()
    seconds([[TFENV, "create", "--gpu", CARD, "--driver", DRIVER, "--tf", "2.22"]], work)
    (work / "pyproject.toml").write_text(_PROJECT)
    python = (work / ".envs/default/bin/python").resolve()
    subprocess.run([uv, "sync", "--quiet", "--python", python], cwd=work, check=True)
    nothing = ["python", "-c", "pass"]
    runs: dict[str, Command] = {"ours": [TFENV, "run", "--", *nothing], "uv": [uv, "run", *nothing]}
    times = medians(runs, 31, work)
    yield Figure("`run -- python -c pass`", times["ours"], "`uv run`", times["uv"], 2)
    pairs = [[seconds([[tool, "add", name]], work) for tool in (TFENV, uv)] for name in _ADDED]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    yield Figure("`add` of a small wheel", ours, "`uv add`", theirs, 4)
