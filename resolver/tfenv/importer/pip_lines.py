"""One requirement, as people write it for pip."""

import os
import re
import unicodedata
from pathlib import Path
from urllib.parse import parse_qs, unquote

from tfenv.base.credentials import bare_address
from tfenv.base.errors import BadInput, quote
from tfenv.base.requirements import ARCHIVES, normalised, package_name
from tfenv.importer.model import Entry, Kind, Reading, malformed

PROJECT_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
_NAME = r"[A-Za-z0-9][\w.-]*(?:\s*\[[\w\s,.-]*\])?"
_PLACED = re.compile(rf"(?:({_NAME})\s*@\s*)?(\w[\w+]*://\S+|git\+git@\S+|file:\S+)(?:\s+;(.*))?")
_PATH = re.compile(r"(\.|[/~]|[A-Za-z]:[\\/]|[\w.-]+[\\/]|\S+\.(whl|tar\.gz|zip)$)")
_WHEEL_PYTHON = re.compile(r"-cp3(\d+)-(?!abi3)\w+-[\w.]+\.whl")
# Each corrects a common typing mistake.
_REPAIRS = (
    (rf"^({_NAME})\s*[=:]\s*v?(?=[0-9])", r"\1=="),
    (rf"^({_NAME})\s+v?(?=[0-9][\w.+*]*$)", r"\1=="),
    (r"=>", ">="),
    (r"=<", "<="),
    (r"(?<=[0-9])\.[xX](?=$|[\s,;])", ".*"),
    (r"([<>~]=?\s*[0-9][0-9.]*?)\.\*", r"\1"),
    (r"\s*[,;]$", ""),
)


def plain(line: str) -> str:
    """Without full-width signs, curly quotes, odd spaces, colours and invisible characters."""
    line = re.sub(r"\x1b\[[0-9;]*m", "", line)
    if not line.isascii():
        line = re.sub("[\u200b-\u200f\u2060\ufeff]", "", unicodedata.normalize("NFKC", line))
        line = re.sub("[\u2018\u2019]", "'", re.sub("[\u201c\u201d]", '"', line))
        line = re.sub("[\u2010-\u2015\u2212]", "-", line)
    return " ".join(line.split())


def add_requirement(
    reading: Reading,
    text: str,
    origin: str,
    folder: Path,
    *,
    kind: Kind = "pip",
    group: str | None = None,
    hashes: tuple[str, ...] = (),
) -> None:
    """``folder`` is that of the file which says it."""
    text = plain(text)
    if (tag := _WHEEL_PYTHON.search(text)) and ";" not in text and not group:
        reading.add(Entry("python", f"==3.{tag[1]}.*", origin))
    if placed := _PLACED.fullmatch(text):
        requirement = _from_address(reading, placed, origin, folder)
    elif _PATH.match(text):
        requirement = _from_path(reading, None, text, text, origin, folder)
    else:
        requirement = text
    if requirement is not None:
        reading.add(Entry(kind, _corrected(reading, requirement, origin), origin, hashes), group)


def _corrected(reading: Reading, text: str, origin: str) -> str:
    corrected = text
    for pattern, replacement in _REPAIRS if "/" not in text else ():
        corrected = re.sub(pattern, replacement, corrected)
    try:
        requirement = normalised(corrected)
    except BadInput:
        cause = "has a variable, which tfenv does not fill in" if "${" in text else None
        hint = "Write one on each line, like pandas or pandas>=2,<3."
        malformed(origin, f"{quote(text)} {cause or 'is not a requirement'}", hint)
    if corrected != text:
        reading.report(origin, text, f"read as {requirement}")
    return requirement


def _from_address(reading: Reading, placed: re.Match[str], origin: str, folder: Path) -> str | None:
    written, name, marker = placed[0], placed[1], placed[3]
    bare = bare_address(placed[2])
    address, _, fragment = bare.partition("#")
    parts = {key: values[0] for key, values in parse_qs(fragment).items()}
    name = name or re.sub(r"(-|==)[0-9].*", "", parts.get("egg", "")) or None
    if address.startswith("file:"):
        path = re.sub(r"^file:(//(localhost)?)?(/(?=[A-Za-z]:))?", "", unquote(address))
        return _from_path(reading, name, path, written, origin, folder)
    address = re.sub(r"^git\+git@([^:/]+):", r"git+ssh://git@\1/", address)
    if address.startswith(("git://", "git+git://")):
        address = "git+https://" + address.partition("://")[2]
        reading.report(origin, written, "fetched by https, since few hosts still serve git://")
    if not address.startswith(("http", "git+")):
        reading.report(origin, written, "left out, since tfenv installs only from git and HTTP")
        return None
    if bare != placed[2]:
        reason = "saved without its password or token, which belongs in .netrc"
        reading.report(origin, written, reason)
    if address.startswith("git+"):
        reading.report(origin, written, "fetched with git when locking, and kept at that commit")
    kept = [f"{key}={parts[key]}" for key in ("subdirectory", "sha256") if key in parts]
    address += f"#{'&'.join(kept)}" if kept else ""
    if not name and (marker or address.endswith(".whl")):
        name = package_name(address)
    return f"{name} @ {address}" + (f" ;{marker}" if marker else "") if name else address


def _from_path(
    reading: Reading, name: str | None, text: str, written: str, origin: str, folder: Path
) -> str | None:
    text, _, extras = text.replace("\\", "/").partition(";")[0].strip().partition("[")
    is_archive = text.endswith(ARCHIVES)
    for path in (Path(os.path.abspath(home / text)) for home in (reading.base, folder)):
        is_here = not os.path.isabs(text) or path.is_relative_to(reading.base)
        files = [path] if is_archive else [path / file for file in PROJECT_FILES]
        if is_here and any(map(os.path.isfile, files)):
            if not is_archive:
                reading.editable.append((path, re.findall(r"[\w.-]+", extras)))
            relative = Path(os.path.relpath(path, reading.root)).as_posix()
            return relative if relative.split("/")[0] in (".", "..") else f"./{relative}"
    wheel = re.search(r"([\w.]+)-([0-9][\w.]*)(\+[\w.]*)?-[^/]*\.whl$", text)
    if wheel or (name and os.path.isabs(re.sub(r"^[A-Za-z]:", "", text))):
        instead = f"{wheel[1]}=={wheel[2]}" if wheel else str(name)
        reading.report(origin, written, f"a path on another machine, so {instead} from the index")
        return instead
    reading.report(origin, written, "left out, since there is no such package in the project")
    return None
