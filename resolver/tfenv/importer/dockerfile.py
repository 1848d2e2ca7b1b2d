"""A Dockerfile: its base image, and what its RUN lines install."""

import re
from pathlib import Path

from tfenv.importer.install_commands import read_install_commands
from tfenv.importer.model import Entry, Reading
from tfenv.importer.pip_lines import plain
from tfenv.importer.requirements_txt import joined_lines

NAME = re.compile(r"(?i)(.*\.)?(docker|container)file([._-].*)?")
_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::-([^}]*))?\}|(\w+))")
_LONGEST_VALUE = 200


def read_dockerfile(reading: Reading, path: Path, text: str) -> None:
    file, values = reading.shown(path), dict[str, str]()

    def value_of(variable: re.Match[str]) -> str:
        return values.get(variable[1] or variable[3]) or variable[2] or variable[0]

    # A comment may stand between the lines of one instruction.
    text = re.sub(r"(?m)(?<=\\\n)[ \t]*#.*", r"\\", text)
    for number, line in joined_lines(text):
        words, origin = _VARIABLE.sub(value_of, plain(line)).split(), f"{file}:{number}"
        instruction, rest = "".join(words[:1]).upper(), " ".join(words[1:])
        if instruction in ("ARG", "ENV"):
            pairs = re.findall(r"""(\w+)[= ]("[^"]*"|'[^']*'|\S+)""", rest)
            values |= {name: value.strip("\"'")[:_LONGEST_VALUE] for name, value in pairs}
        elif instruction == "FROM":
            _read_image(reading, re.sub(r"^--\S+ ", "", rest).partition(" ")[0].lower(), origin)
        elif instruction == "RUN":
            as_shell = re.sub(r'", *"|^\[ *"|" *\]$', " ", rest) if rest.startswith("[") else rest
            read_install_commands(reading, as_shell, origin, path.parent)


def _read_image(reading: Reading, image: str, origin: str) -> None:
    name, _, tag = image.partition("@")[0].rpartition("/")[2].partition(":")
    number = re.match(r"\d+\.\d+(\.\d+)?", tag)
    if name == "tensorflow" and (generation := re.search(r"-tf([12])\b", tag)):
        # NVIDIA's images are numbered by their year and month.
        reading.add(Entry("pip", f"tensorflow=={generation[1]}.*", origin))
    elif name in ("tensorflow", "tensorflow-training") and number and number[0][:2] in ("1.", "2."):
        reading.add(Entry("pip", f"tensorflow=={number[0]}{'' if number[1] else '.*'}", origin))
    elif name == "python" and number:
        reading.add(Entry("python", f"=={number[0].removesuffix(number[1] or '')}.*", origin))
    if name == "tensorflow-training" and (python := re.search(r"-py3(\d+)", tag)):
        reading.add(Entry("python", f"==3.{python[1]}.*", origin))
