"""Writes compat_matrix/tf1_names.toml from what real 1.15 has and the bare layer has."""

import ast
import json
import re
import subprocess
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tfenv.matrix.load import shipped_matrix
from tfenv.matrix.names import name_table
from tfenv.matrix.tf1 import load_tf1_layer

Arguments = Mapping[str, str]
_HEADER = """\
# Written by tools.tf1. Do not edit it.
#   lacking    by module, the names that 1.15 has and the TensorFlow 1 layer does not
#   arguments  where the base build's differ: 1.15's in their order, with the defaults that differ
"""
# These are 1.15's own files, or would make every import load Estimator.
_LEFT_AS_THEY_ARE = re.compile(
    r"tensorflow\.(contrib|estimator|keras\.(applications|preprocessing))\."
)


def write_names(real: Path, layered: Path, scratch: Path) -> None:
    public = _walk(real)
    private = _walk(real, _names_in_table(), scratch)
    wanted = {**private, **public}
    found = _walk(layered, wanted, scratch)
    lines = [_HEADER, "[lacking]", *_lacking_lines(wanted.keys() - found.keys()), "", "[arguments]"]
    for name, old in public.items():
        if old and found.get(name) and not _LEFT_AS_THEY_ARE.match(name):
            restored = _restored(old, found[name])
            lines += [f'"{name}" = "{restored}"'] if restored else []
    text = "\n".join([*lines, ""])
    (shipped_matrix().folder / "tf1_names.toml").write_text(text, encoding="utf-8")


def _names_in_table() -> Iterator[str]:
    folder = shipped_matrix().folder
    table = name_table(folder, "tensorflow")
    bit = table.bit_of(load_tf1_layer(folder).version)
    for path in table.paths:
        names = (f"{path}.{n}" for n, bits in table.namespace(path).names.items() if bits & bit)
        # Importing that module removes names from TensorFlow.
        yield from (name for name in names if ".future_api" not in name)


def _walk(python: Path, names: Iterable[str] = (), scratch: Path | None = None) -> dict[str, Any]:
    command = [python, Path(__file__).with_name("walk.py")]
    if scratch:
        command.append(scratch / "names.json")
        command[-1].write_text(json.dumps(sorted(names)))
    output = subprocess.run(command, capture_output=True, check=True).stdout
    return dict(json.loads(output.splitlines()[-1]))


def _lacking_lines(missing: set[str]) -> Iterator[str]:
    by_holder: dict[str, list[str]] = {}
    for path in sorted(missing):
        holder, _, name = path.rpartition(".")
        if not any(path[: dot.start()] in missing for dot in re.finditer(r"\.", path)):
            by_holder.setdefault(holder, []).append(name)
    for holder, names in by_holder.items():
        text = textwrap.fill(" ".join(names), 100, break_long_words=False)
        yield f'"{holder}" = """\n{text}"""' if len(text) > 50 else f'"{holder}" = "{text}"'


def _restored(old: Arguments, new: Arguments) -> str | None:
    """None where nothing differs, or an argument was renamed, which is an error anyway."""
    order = [name for name in old if name != "**"]
    if "**" not in new and not new.keys() >= set(order):
        return None
    # A default of None leaves the choice to the function.
    changed = [
        name
        for name in order
        if old[name] and new.get(name, "None") not in ("", "None")
        if old[name] != new[name] and ast.literal_eval(old[name]) != ast.literal_eval(new[name])
    ]
    own_order = [name for name in new if name != "**"]
    if not own_order or not (changed or own_order[: len(order)] != order):
        return None
    return " ".join(f"{name}={old[name]}" if name in changed else name for name in order)
