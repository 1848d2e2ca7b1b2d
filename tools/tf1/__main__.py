"""python -m tools.tf1 names|record|sweep FOLDER, in which it builds its environments.

names   writes compat_matrix/tf1_names.toml
record  writes what real 1.15 gives for the programs that the tests run
sweep   runs all programs on both, and those for Keras with each version that the layer has
"""

import json
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from tfenv import Options, create_environment
from tfenv.matrix.load import shipped_matrix
from tfenv.matrix.tf1 import load_tf1_layer
from tools.tf1.compare import (
    CASES,
    RECORDED,
    RECORDED_PROGRAMS,
    case_differences,
    differences,
    results_of,
)
from tools.tf1.names import write_names

# docs/tensorflow-1.md names these.
_KNOWN = (
    "math.angle/",
    "math.reduce_mean/result/bytes",
    "backend.mean/result/bytes",
    "linalg.lstsq/",
)


def _built(folder: Path, with_layer: bool, keras: object = "2.2.4") -> Path:
    options = Options(
        name="layer" if with_layer else "real",
        tf="1.15",
        cpu=True,
        tf1_layer=with_layer,
        with_packages=[f"keras=={keras}"],
    )
    return create_environment(options, folder, verify=False, overwrite=True).prefix / "bin/python"


def _names(folder: Path) -> None:
    layered = _built(folder, True)
    [path] = layered.parents[1].glob("lib/python3.?/site-packages/tfenv_tf1/settings.json")
    settings = path.read_text()
    path.write_text(json.dumps({**json.loads(settings), "lacking": [], "arguments": {}}))
    try:
        write_names(_built(folder, False), layered, folder)
    finally:
        path.write_text(settings)


def _record(folder: Path) -> None:
    results = results_of(_built(folder, False), RECORDED_PROGRAMS)
    if failed := [name for name, result in results.items() if "error" in result]:
        sys.exit(f"These fail on 1.15 itself: {failed}")
    lines = (f"{json.dumps(name)}: {json.dumps(result)}" for name, result in results.items())
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def _compared(folder: Path, keras: object, programs: Sequence[str]) -> bool:
    pythons = [_built(folder, with_layer, keras) for with_layer in (False, True)]
    with ThreadPoolExecutor() as pool:
        real, layered = pool.map(lambda python: results_of(python, programs), pythons)
    found = [text for text in differences(real, layered) if not any(k in text for k in _KNOWN)]
    count = sum("error" not in result for result in real.values())
    print(f"Keras {keras}: {count} cases, {len(found)} differences", *found, sep="\n  ", flush=True)
    return not found


def _sweep(folder: Path) -> None:
    passed = [_compared(folder, "2.2.4", [*RECORDED_PROGRAMS, "every_function"])]
    with TemporaryDirectory() as scratch:
        python, names = _built(folder, True), sorted(path.name for path in CASES.iterdir())
        found = [text for name in names for text in case_differences(python, name, Path(scratch))]
    print(f"{len(names)} whole programs, {len(found)} differences", *found, sep="\n  ", flush=True)
    passed.append(not found)
    for keras in load_tf1_layer(shipped_matrix().folder).keras:
        passed.append(_compared(folder, keras.version, ["both_keras:standalone"]))
    sys.exit(not all(passed))


if __name__ == "__main__":
    actions = {"names": _names, "record": _record, "sweep": _sweep}
    if len(sys.argv) != 3 or sys.argv[1] not in actions:
        sys.exit(__doc__)
    Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
    actions[sys.argv[1]](Path(sys.argv[2]).resolve())
