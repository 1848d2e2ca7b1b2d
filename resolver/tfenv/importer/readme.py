"""A README: its install commands, and the versions that it says were used."""

import re
from itertools import islice
from pathlib import Path

from tfenv.importer.install_commands import INSTALL, read_install_commands
from tfenv.importer.model import Entry, Reading
from tfenv.importer.pip_lines import plain
from tfenv.importer.requirements_txt import joined_lines

NAME = re.compile(r"(?i)(readme|install(ation)?)([._-][\w-]+)?(\.(md|rst|txt|markdown))?")
_NUMBER = r"[rv]?[0-3]\.(?:\d{1,2}|x)(?:\.(?:\d{1,2}|x))?(?!\d)"
_STATED = re.compile(
    r"(?i)(?<![a-z-])(?P<name>tensorflow|tf|keras|python)(?:[-_ ](?:gpu|cpu))?[ :|(-]{0,4}"
    rf"(?:version:? )?(?P<operator>[>=~\u2265]{{0,2}}) ?(?P<first>{_NUMBER})"
    rf"(?P<more>(?: ?(?:, and|,|/|-|~|and|or|to) ?{_NUMBER})*)"
    r"(?P<or_later>\+| ?\(?(?:or|and) (?:higher|later|newer|above|greater|up)|\u53ca?\u4ee5\u4e0a)?"
)
# In English, and the Chinese for environment, dependency, version, test and requirement.
_ABOUT_VERSIONS = re.compile(
    r"(?i)\b(test|tri[ea]|requir|depend|version|environment|work|us(e|ing)|buil[dt]|develop|writ"
    r"|implement|support|compatib|need|r[au]n\b|install|based|trained)"
    r"|\u73af\u5883|\u4f9d\u8d56|\u7248\u672c|\u6d4b\u8bd5|\u8981\u6c42"
)
# Such a sentence is about another version than the one that this code is for.
_ABOUT_OTHERS = re.compile(r"(?i)\b(not|no|never|if|branch|todo|will|instead|dropped)\b|n't|\u4e0d")
_LONGEST_ITEM = 50
_LONGEST_LINE = 2000
_MOST_LINES = 5000


def read_readme(reading: Reading, path: Path, text: str) -> None:
    file = reading.shown(path)
    for number, raw in islice(joined_lines(text), _MOST_LINES):
        line, origin = plain(raw[:_LONGEST_LINE]), f"{file}:{number}"
        if INSTALL.search(line):
            read_install_commands(reading, line, origin, path.parent)
            continue
        prose = re.sub(r"\]\([^()]*\)|<[^<>]*>|https?://\S+|[\[\]*`]", "", line)
        for sentence in re.split(r"(?<=[.!?])\s+(?=[A-Z])|\u3002", prose):
            is_item = len(sentence) <= _LONGEST_ITEM
            if (is_item or _ABOUT_VERSIONS.search(sentence)) and not _ABOUT_OTHERS.search(sentence):
                _read_versions(reading, sentence, origin)


def _read_versions(reading: Reading, sentence: str, origin: str) -> None:
    for stated in _STATED.finditer(sentence):
        name = stated["name"].lower().replace("tf", "tensorflow")
        is_floor = stated["or_later"] or stated["operator"].startswith((">", "\u2265"))
        for written in re.findall(rf"(?i){_NUMBER}", f"{stated['first']} {stated['more']}"):
            number = written.lower().lstrip("rv").partition(".x")[0]
            exact = f"=={number}" if number.count(".") == 2 else f"=={number}.*"
            reading.tested.append(
                Entry("pip", name + (f">={number}" if is_floor else exact), origin)
            )
