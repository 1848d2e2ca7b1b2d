"""The locks of Poetry, Pipenv and uv, as pins for whatever the project's list brings."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tfenv.base.errors import BadInput
from tfenv.base.requirements import from_index, normalised, package_name
from tfenv.base.textfiles import MEBIBYTE, parse_toml
from tfenv.importer.model import Entry, Kind, Lines, Reading, malformed

# Each lock, with the file that it was made from.
MANIFESTS = {
    "poetry.lock": "pyproject.toml",
    "pipfile.lock": "Pipfile",
    "uv.lock": "pyproject.toml",
}
LARGEST_LOCK = 16 * MEBIBYTE


class _Locked(NamedTuple):
    name: str
    version: str
    marker: str | None
    is_for_development: bool


def read_lock_file(reading: Reading, path: Path, text: str) -> None:
    """Without a list, the lock stands for one. A list that has moved on since wins."""
    file = reading.shown(path)
    lines, has_list = Lines(file, text), reading.has_packages or bool(reading.groups)
    try:
        is_pipenv = path.name.lower() == "pipfile.lock"
        data = json.loads(text) if is_pipenv else parse_toml(text, file)
        packages = list(_from_pipenv(data) if is_pipenv else _from_toml(data))
        python = _python_of(data)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        malformed(file, "this is not a lock of Poetry, Pipenv or uv")
    if python and not reading.has_python:
        reading.add(Entry("python", python, file))
    versions = Counter(package.name for package in packages)
    listed = {
        package_name(e.text): e for e in reading.entries if e.kind == "pip" and ";" not in e.text
    }
    for package in packages:
        origin = lines.origin(f'name = "{package.name}"', f'"{package.name}": {{')
        pin = f"{package.name}=={package.version.partition('+')[0]}"
        entry = listed.get(package_name(package.name))
        if entry and not _allows(entry, package.version):
            reading.report(origin, pin, f"left out, since {entry.origin} asks for {entry.text}")
        elif package.marker or versions[package.name] == 1:
            is_needed = not (has_list or package.is_for_development)
            kind: Kind = "pip" if is_needed else "constraint"
            with suppress(BadInput):
                text = normalised(f"{pin}; {package.marker}" if package.marker else pin)
                reading.add(Entry(kind, text, origin))


def _allows(entry: Entry, version: str) -> bool:
    parsed = from_index(entry.text)
    return parsed is not None and parsed.specifier.contains(version, prereleases=True)


def _python_of(data: dict[str, Any]) -> str | None:
    if line := data.get("_meta", {}).get("requires", {}).get("python_version"):
        return f"=={line}.*"
    return str(data.get("requires-python", "")) or None


def _from_pipenv(data: dict[str, Any]) -> Iterator[_Locked]:
    for name, row in {**data.get("develop", {}), **data["default"]}.items():
        if version := row.get("version"):
            yield _Locked(
                name, version.lstrip("="), row.get("markers"), name not in data["default"]
            )


def _from_toml(data: dict[str, Any]) -> Iterator[_Locked]:
    """Only those from an index. The list itself names the others."""
    for row in data["package"]:
        source = row.get("source", {})
        if "version" not in row or not (
            not source or "registry" in source or source.get("type") == "legacy"
        ):
            continue
        forks = " or ".join(f"({marker})" for marker in row.get("resolution-markers", ()))
        marker = row.get("markers") or row.get("marker")
        marker = marker.get("main") if isinstance(marker, dict) else marker
        marker = None if marker and "extra" in marker else marker
        is_main = row.get("category", "main") == "main" and "main" in row.get("groups", ["main"])
        is_for_development = not is_main or bool(row.get("optional"))
        yield _Locked(row["name"], str(row["version"]), forks or marker, is_for_development)
