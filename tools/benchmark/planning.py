"""The speed of `plan`: against its own libraries, against its nearest peer, and as inputs grow."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from tfenv.importer.tree import TOO_LARGE
from tfenv.matrix.load import shipped_matrix
from tools.benchmark.repository import write_repository
from tools.benchmark.timing import TFENV, Command, Figure, medians

_ROUNDS = 30
_FILES = 2000
_BASELINE = [sys.executable, "-c", "import typer, packaging.specifiers"]
_PLANS = {
    "this machine": [],
    "a new card": ["--gpu", "RTX 4090", "--driver", "560.35.03"],
    "an old driver": ["--gpu", "GTX 1080", "--driver", "430.50"],
    "a package on Windows": ["--platform", "win-64", "--gpu", "RTX 3060", "--with", "pandas"],
    "a refusal": ["--gpu", "RTX 3090", "--tf", "1.15"],
}


def planning_figures(work: Path, peer: Path | None) -> Iterator[Figure]:
    commands: dict[str, Command] = {name: [TFENV, "plan", *flags] for name, flags in _PLANS.items()}
    # Reading one imports a YAML parser, which the other plans are spared.
    work.mkdir(parents=True, exist_ok=True)
    (work / "condarc").write_text("channel_alias: https://mirror.example/conda\n")
    commands["a user with a .condarc"] = ["env", "CONDARC=condarc", *commands["a new card"]]
    times = medians({"baseline": _BASELINE, **commands}, _ROUNDS, work)
    for name in commands:
        against = "importing typer and packaging"
        yield Figure(f"`plan` for {name}", times[name], against, times["baseline"], 2.5)
    if peer:
        pair: dict[str, Command] = {
            "ours": ["unshare", "-rn", TFENV, "plan"],
            "peer": ["unshare", "-rn", peer, "install", "tensorflow"],
        }
        times = medians(pair, _ROUNDS, work)
        yield Figure("`plan`, with no network", times["ours"], "env-doctor", times["peer"], 0.5)
    yield from _growth(work)
    yield _large_repository(work / "repository")


def _large_repository(folder: Path) -> Figure:
    write_repository(folder, _FILES)
    plan: Command = [TFENV, "plan", "--from", ".", *_PLANS["a new card"]]
    if TOO_LARGE in subprocess.check_output([*plan, "--json"], cwd=folder, text=True):
        raise SystemExit("The plan read only part of the repository.")
    times = medians({"plan": plan}, 15, folder)
    return Figure(f"`plan --from`, {_FILES:,} source files", times["plan"], "the limit", 2, 1)


def _growth(work: Path) -> Iterator[Figure]:
    """An old driver makes the solver judge nearly every release."""
    plan: list[str | Path] = [TFENV, "plan", *_PLANS["an old driver"]]
    (work / "larger.toml").write_text(_further_releases(9 * len(shipped_matrix().releases)))
    machines = []
    for number in range(100):
        gpu = {"name": f"Card {number}", "compute_capability": "6.1"}
        content = {"platform": "linux-64", "driver": f"430.{number}", "gpus": [gpu]}
        (work / f"{number}.json").write_text(json.dumps(content))
        machines.append(f"--machine={number}.json")
    commands: dict[str, Command] = {
        "matrix": plan,
        "larger matrix": [*plan, "--matrix", "larger.toml"],
        "machines": [TFENV, "plan", *machines[:10]],
        "more machines": [TFENV, "plan", *machines],
    }
    times = medians(commands, 5, work)
    yield Figure(
        "`plan`, ten times the releases", times["larger matrix"], "today's", times["matrix"], 10
    )
    yield Figure(
        "`plan`, 100 machines", times["more machines"], "10 machines", times["machines"], 10
    )


def _further_releases(count: int) -> str:
    """Made-up patches of one made-up line, which exist only for this measurement."""
    patches = json.dumps([f"9.0.{number}" for number in range(count)])
    evidence = 'evidence = { inferred = "index" }'
    return f"""format = 1
{evidence}
[lines]
"9.0" = {{ released = "2099-01-01", python = "3.12", patches = {patches} }}
[[wheels]]
platform = "linux-64"
package = "tensorflow"
cuda = true
{evidence}
rows = [{{ releases = "9.0", python = "3.10..3.14", glibc = "2.27", megabytes = 600 }}]
[[needs]]
releases = "9.0"
cuda = "12.5"
cudnn = ">=9.10,<10"
loads = {{ cudnn = "9" }}
sets = ["cuda-12.9 + cudnn-9.10"]
{evidence}
[[code]]
releases = "9.0"
platforms = ["linux-64"]
machine_code = ["6.0"]
ptx = ["6.0"]
{evidence}
"""
