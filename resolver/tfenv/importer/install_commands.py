"""What the pip, conda and apt commands in a shell's line install. They are never run."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from tfenv.base.errors import BadInput
from tfenv.importer.conda_files import add_conda_spec
from tfenv.importer.model import Entry, Reading
from tfenv.importer.pip_lines import add_requirement, plain
from tfenv.importer.requirements_txt import RequirementsReader

INSTALL = re.compile(
    r"(?i)\b(?:(?P<pip>pip[23]?(?:\.\d+)?)|(?P<apt>apt(?:-get)?)|conda|(?:micro)?mamba)"
    r"(?: -[\w-]+)* (?:install|create) "
)
_WORD = re.compile(r""""[^"]*"|'[^']*'|&&|[;`]|[^\s;`]+""")
_ENDS_THE_COMMAND = re.compile(r"&&?|\|\|?|[;`]|#.*|[12&]?>>?(?![=0-9]).*|</.*")
_TAKES_A_VALUE = re.compile(
    r"-[cfinpt]|--((extra-)?index-url|find-links|trusted-host|target|prefix|name|channel|constraint"
    r"|(no|only)-binary|use-feature|upgrade-strategy|(default-)?timeout|proxy|src|root|cache-dir)"
)
_PROGRAMS_FROM_APT = {
    "ffmpeg": "ffmpeg",
    "graphviz": "graphviz",
    "poppler-utils": "poppler",
    "sox": "sox",
    "tesseract-ocr": "tesseract",
}


def read_install_commands(reading: Reading, line: str, origin: str, folder: Path) -> None:
    """A word that is no package is only reported, since people write placeholders and variables."""
    line = plain(line)
    commands = list(INSTALL.finditer(line))
    ends = [*(command.start() for command in commands[1:]), len(line)]
    for command, end in zip(commands, ends, strict=False):
        for option, word in _arguments(line[command.end() : end]):
            try:
                if option in ("-r", "--requirement", "--file"):
                    _read_list(reading, word, folder)
                elif command["apt"] and word in _PROGRAMS_FROM_APT:
                    reading.add(Entry("conda", _PROGRAMS_FROM_APT[word], origin))
                elif command["pip"] and ("://" in word or not re.search(r"^\.|[/\\]", word)):
                    add_requirement(reading, word, origin, folder)
                elif not (command["pip"] or command["apt"]):
                    add_conda_spec(reading, word, origin, folder)
            except BadInput as error:
                if error.code == "file-too-large":
                    raise
                reading.report(origin, word, "left out, since it cannot be read as packages")


def _arguments(text: str) -> Iterator[tuple[str, str]]:
    """Each word that is not an option or its value, with the option before it."""
    option = ""
    for word in _WORD.findall(re.sub(r" ?([=<>~!]=) ", r"\1", text)):
        if _ENDS_THE_COMMAND.fullmatch(word):
            return
        if not (word.startswith("-") or _TAKES_A_VALUE.fullmatch(option)):
            yield option, word.strip("\"'")
        option = word if word.startswith("-") else ""


def _read_list(reading: Reading, name: str, folder: Path) -> None:
    """An image has it under another path, such as /app/requirements.txt."""
    parts = [part for part in name.split("/") if part not in ("", ".", "..")]
    for start in range(len(parts)):
        for path in (home.joinpath(*parts[start:]) for home in (reading.base, folder)):
            if os.path.isfile(path):
                RequirementsReader(reading).read_file(path)
                return
