"""tox.ini: what the tests install, and the Pythons that they run on."""

import re
from contextlib import suppress
from pathlib import Path

from tfenv.base.errors import BadInput
from tfenv.importer.model import Entry, Lines, Reading
from tfenv.importer.requirements_txt import RequirementsReader
from tfenv.importer.setup_files import parse_ini

# As in "py37-tf2: tensorflow>=2", which is only for some of the environments.
_CONDITION = re.compile(r"^[\w{}!,. -]+:\s+")


def read_tox_ini(reading: Reading, path: Path, text: str) -> None:
    file = reading.shown(path)
    sections, lines = parse_ini(text, file), Lines(file, text)
    tox = sections.get("tox", {})
    environments = tox.get("envlist") or tox.get("env_list", "")
    for names in re.findall(r"py(\{[^}]*\}|3\.?\d+)", environments):
        for minor in re.findall(r"3\.?(\d+)", names):
            reading.tested.append(Entry("pip", f"python==3.{minor}.*", lines.origin(names)))
    for written in filter(None, sections.get("testenv", {}).get("deps", "").split("\n")):
        line = _CONDITION.sub("", written).replace("{toxinidir}/", "")
        number = lines.origin(written).rpartition(":")[2]
        with suppress(BadInput):  # It may hold tox's own substitutions.
            RequirementsReader(reading).read_lines(
                [(int(number) if number.isdecimal() else 1, line)], path
            )
