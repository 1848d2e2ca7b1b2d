"""python -m tools.real_driver: see "A real driver" in docs/development.md."""

import argparse
import json
import tempfile
from pathlib import Path

from tools.real_driver.modules import sample_wheel
from tools.real_driver.recording import compare, record


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.real_driver")
    actions = parser.add_subparsers(dest="action", required=True)
    sample = actions.add_parser("sample", help="take modules from TensorFlow's wheels")
    sample.add_argument("folder", type=Path)
    sample.add_argument("wheels", type=Path, nargs="+")
    recording = actions.add_parser("record", help="ask the driver of a machine with one GPU")
    recording.add_argument("--other-libcuda", type=Path, help="a folder with an older libcuda.so.1")
    for action in (recording, actions.add_parser("compare", help="ask the stand-in the same")):
        action.add_argument("file", type=Path)
        action.add_argument("samples", type=Path, nargs="*")
    return parser.parse_args()


def main(scratch: Path) -> int:
    arguments = _arguments()
    if arguments.action == "sample":
        for wheel in arguments.wheels:
            sample_wheel(wheel, arguments.folder)
        return 0
    if arguments.action == "record":
        recording = record(scratch, arguments.samples, arguments.other_libcuda)
        arguments.file.write_text(json.dumps(recording, indent=1) + "\n")
        return 0
    answers = compare(json.loads(arguments.file.read_text()), scratch, arguments.samples)
    differing = {question: pair for question, pair in answers.items() if pair[0] != pair[1]}
    for question, (real, imitated) in differing.items():
        print(f"{question}: the driver gave {real}, and the stand-in {imitated}")
    print(f"{len(answers) - len(differing)} of {len(answers)} answers agree.")
    return 1 if differing else 0


with tempfile.TemporaryDirectory() as folder:
    raise SystemExit(main(Path(folder)))
