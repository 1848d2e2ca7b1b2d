"""python -m tools.names.python_library: writes compat_matrix/python_library.toml. Linux only."""

import json
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.version import Version

from tfenv.commands.context import Context
from tfenv.matrix.load import shipped_matrix
from tools.names.span_rows import span_rows
from tools.sweep.trial import ROOT

_SCRIPT = Path(__file__).with_name("list_library.py")
_PYTHON_2 = Version("2.7")
_HEADER = """\
# Written by tools.names.python_library. Do not edit it.
# By span of Pythons, what only some of them have. Listed on Linux, and not in Python 3.3 to 3.5.
#   names    modules and their members, apart from the members that come and go with their module
#   methods  of the built-in types and a few other classes
evidence = { measured = "builds" }"""


def main() -> None:
    matrix, engines = shipped_matrix(), Context().engines()
    pythons = [_PYTHON_2, *matrix.usable_pythons]
    tables: dict[str, dict[str, list[Version]]] = defaultdict(lambda: defaultdict(list))
    for python in pythons:
        for kind, names in _listed(engines.python_for(python), tables["names"]).items():
            for name in names:
                tables[kind][name].append(python)
    text = [_HEADER]
    for kind, having in tables.items():
        text += [f"\n[{kind}]", *span_rows(_changing(having, pythons), matrix.pythons)]
    (ROOT / "compat_matrix/python_library.toml").write_text("\n".join([*text, ""]))


def _listed(python: Path, known: Iterable[str]) -> dict[str, list[str]]:
    with TemporaryDirectory() as folder:
        Path(folder, "known.txt").write_text("\n".join(known))
        # Through standard input, so that no file beside the script hides a module.
        output = subprocess.check_output(
            [python, "-BEsS", "-"], input=_SCRIPT.read_bytes(), cwd=folder
        )
    answer: dict[str, list[str]] = json.loads(output)
    return answer


def _changing(
    having: Mapping[str, list[Version]], pythons: Sequence[Version]
) -> dict[str, list[Version]]:
    """Those that are in other Pythons than their holder is."""
    return {
        name: versions
        for name, versions in having.items()
        if versions != having.get(name.rpartition(".")[0], pythons)
    }


if __name__ == "__main__":
    main()
