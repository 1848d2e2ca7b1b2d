"""python -m tools.names.unimportable: writes compat_matrix/unimportable.toml."""

from collections import defaultdict
from pathlib import Path

from packaging.version import Version

from tfenv.base.values import line_of
from tfenv.commands.context import Context
from tools.names.__main__ import tensorflow_lines, tensorflow_needs
from tools.names.samples import Sampler
from tools.names.span_rows import span_rows
from tools.sweep.trial import ROOT

_SCRIPT = Path(__file__).with_name("try_imports.py")
_HEADER = """\
# Written by tools.names.unimportable. Do not edit it.
# By span of releases, the modules of TensorFlow that work as attributes, and not in an import.
#   absent  the import finds no module
#   empty   it finds a bare folder of the same name
evidence = { measured = "builds" }"""


def main() -> None:
    sampler = Sampler(Context().engines(), ROOT / ".envs/names")
    releases = [last for _, last in tensorflow_lines(sampler)]
    lines = [line_of(release.version) for release in releases]
    tables: dict[str, dict[str, list[Version]]] = defaultdict(lambda: defaultdict(list))
    for line, release in zip(lines, releases, strict=True):
        needs = tensorflow_needs(release.version)
        answer = sampler.ask(f"imports-{release.version}", _SCRIPT, needs, release)
        for kind, modules in answer.items():
            for module in modules:
                tables[kind][module].append(line)
    text = [_HEADER]
    for kind, failing in tables.items():
        text += [f"\n[{kind}]", *span_rows(failing, lines)]
    (ROOT / "compat_matrix/unimportable.toml").write_text("\n".join([*text, ""]))


if __name__ == "__main__":
    main()
