"""python -m tools.sweep run|record. A run goes on from where the last one stopped."""

import argparse
import json
import time
from pathlib import Path
from typing import Any

from tfenv.matrix.load import shipped_matrix
from tools.sweep.launches import try_launches, try_own_card
from tools.sweep.trial import ROOT, free_disk, try_committed_files, try_release

RESULTS = ROOT / "tools/sweep/results.json"
# Patches that people pin, and that differ from the last of their line.
PINNED_PATCHES = ("1.15.0", "2.0.0", "2.14.0", "2.15.0", "2.16.1")
CONDA_BUILDS = ("2.6.2", "2.14.0")
WITHOUT_TFENV = ("2.21.0", "2.10.1")
FIRST_GPU_LINE = (1, 13)  # conda-forge has no CUDA 9.0 or 8.0 for those before it.


def all_trials() -> list[str]:
    """Those that need no GPU."""
    gpu = _last_patches(FIRST_GPU_LINE)
    return [
        *(f"gpu:{version}" for version in [*gpu, *PINNED_PATCHES]),
        *(f"cpu:{version}" for version in _last_patches((0,))),
        *(f"conda:{version}" for version in CONDA_BUILDS),
        *(f"yml:{version}" for version in WITHOUT_TFENV),
        *(f"launch:{version}" for version in gpu),
        *(f"conda-launch:{version}" for version in CONDA_BUILDS),
    ]


def _last_patches(first_line: tuple[int, ...]) -> list[str]:
    last = {release.line: release.version for release in shipped_matrix().releases.values()}
    return [str(last[line]) for line in reversed(last) if line.release >= first_line]


def run(trials: list[str], work: Path, results_file: Path, again: bool) -> None:
    for trial in trials:
        results = json.loads(results_file.read_text()) if results_file.exists() else {}
        earlier = results.get(trial, {})
        kind, version = trial.split(":")
        # Each real card adds to what the others showed.
        if earlier and earlier["fault"] is None and not again and kind != "card":
            continue
        started, folder = time.monotonic(), work / trial.replace(":", "-")
        try:
            result = _try(kind, version, folder, earlier)
        finally:
            free_disk(folder)
        results_file.write_text(json.dumps({**results, trial: result}, indent=1) + "\n")
        print(f"{trial} ({time.monotonic() - started:.0f} s): {_summary(result)}", flush=True)


def _try(kind: str, version: str, folder: Path, earlier: dict[str, Any]) -> dict[str, Any]:
    if kind == "yml":
        return try_committed_files(version, folder)
    if kind.endswith("launch"):
        return try_launches(version, "pip" if kind == "launch" else "conda", folder)
    if kind == "card":
        result = try_own_card(version, folder)
        cards = {**earlier.get("capabilities", {}), **result.get("capabilities", {})}
        return {**result, "capabilities": cards}
    plain = kind == "gpu" and "plain_fault" not in earlier
    return {**earlier, **try_release(version, kind, folder, plain)}


def _summary(result: dict[str, Any]) -> str:
    parts = [result["fault"] or "no fault"]
    if "plain_fault" in result:
        parts.append(f"plain: {result['plain_fault'] or 'no fault'}")
    for capability, found in result.get("capabilities", {}).items():
        parts.append(f"{capability}: {found['error'] or found['outcome']}")
    return " | ".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["run", "record"])
    parser.add_argument(
        "trials", nargs="*", help="such as gpu:2.10.1 or card; by default all but card"
    )
    parser.add_argument("--work", type=Path, default=ROOT / ".envs/sweep")
    parser.add_argument("--results", type=Path, default=RESULTS)
    parser.add_argument("--again", action="store_true", help="repeat those that passed")
    arguments = parser.parse_intermixed_args()
    if arguments.action == "record":
        from tools.sweep.record import record

        record(json.loads(arguments.results.read_text()))
        return
    starts = [name + ("." if ":" in name else ":") for name in arguments.trials] or [""]
    cards = [f"card:{version}" for version in _last_patches(FIRST_GPU_LINE) if arguments.trials]
    known = [*all_trials(), *cards]
    chosen = (trial for start in starts for trial in known if f"{trial}.".startswith(start))
    trials = list(dict.fromkeys(chosen))
    run(trials, arguments.work.resolve(), arguments.results, arguments.again)


if __name__ == "__main__":
    main()
