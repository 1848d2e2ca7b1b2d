"""environment.yml, and what `conda list` prints in any of its forms."""

import re
from pathlib import Path
from typing import Any

from tfenv.base.errors import quote
from tfenv.importer.model import Entry, Reading, malformed
from tfenv.importer.pip_lines import add_requirement, plain
from tfenv.importer.requirements_txt import RequirementsReader

_SPEC = re.compile(
    r"(?:\S+::)?(?P<name>\w[\w.-]*) ?(?P<version>[=<>!~]* ?[0-9*][\w.*+!]*(?: ?[,|] ?[=<>!~]* ?"
    r"[0-9][\w.*+!]*)*)?(?:[= ](?P<build>[\w.*+]+))?(?: (?P<channel>[\w./:-]+))?",
    re.ASCII,
)
_LISTING = re.compile(
    r"^\s*(@EXPLICIT|# *Name\s+Version\s+Build|[\w.-]+=[^=\s]+=[\w.+]+\s*$|#.*conda create --name)",
    re.MULTILINE | re.IGNORECASE,
)
_LISTED_FILE = re.compile(r"\S+/([\w.-]+)-([\w.+!]+)-([\w.+]+)\.(conda|tar\.bz2)(#\S*)?")


def is_conda_listing(text: str) -> bool:
    return bool(_LISTING.search(re.sub(r"\n\s+", "\n", text)))


def is_environment_file(text: str) -> bool:
    return bool(re.search(r"(?im)^[ \t]*[\"']?dependencies[\"']? ?[:\uff1a]", text))


def read_conda_listing(reading: Reading, path: Path, text: str) -> None:
    reading.snapshot, file = True, reading.shown(path)
    for number, raw in enumerate(text.split("\n"), start=1):
        line = re.sub(r"(^|\s)#.*", "", plain(raw))
        if listed := _LISTED_FILE.fullmatch(line):
            line = "=".join(listed.groups()[:3])
        if line and line.upper() != "@EXPLICIT":
            add_conda_spec(reading, line, f"{file}:{number}", path.parent)


def add_conda_spec(
    reading: Reading, text: str, origin: str, folder: Path, group: str | None = None
) -> None:
    bare = re.sub(r"\[version=(.*)\]$", r" \1", re.sub("['\"]", "", plain(text)), flags=re.I)
    if not (spec := _SPEC.fullmatch(bare)) or (spec["build"] and not spec["version"]):
        hint = "Write it like numpy or numpy=1.19. Packages for pip go in a list under `- pip:`."
        malformed(origin, f"{quote(text)} is not a conda package", hint)
    name, build = spec["name"].lower(), (spec["build"] or "").lower()
    version = (spec["version"] or "").replace(" ", "").lower()
    version = f"={version}" if version[:1].isdigit() else "" if version in ("*", "=*") else version
    if build in ("pypi_0", "<pip>") or spec["channel"] == "pypi":
        add_requirement(reading, f"{name}=={version.lstrip('=')}", origin, folder, group=group)
    else:
        reading.add(Entry("conda", name + version, origin, build=build), group)


def read_environment_file(reading: Reading, path: Path, text: str) -> None:
    file = reading.shown(path)

    def origin(node: Any) -> str:
        return f"{file}:{node.start_mark.line + 1}"

    document = _compose(text, file)
    if document is None or document.id != "mapping":
        malformed(file, "it has no list of dependencies")
    seen = set()
    for key, value in document.value:
        name = _text(key, origin(key)).lower()
        if name in seen:
            malformed(origin(key), f"{name} is given a second time")
        seen.add(name)
        if name == "dependencies":
            for node in _items(value, origin(value)):
                _read_dependency(reading, node, origin(node), path)
        elif name == "channels":
            for node in _items(value, origin(value)):
                reading.add(Entry("channel", _text(node, origin(node)), origin(node)))
        elif name == "pip":
            _read_pip_section(reading, value, origin(value), path)
        elif name == "python":
            add_conda_spec(reading, f"python {_text(value, origin(key))}", origin(key), path.parent)
        elif name == "prefix":
            reading.snapshot = True
            reading.report(origin(key), "prefix", "a path on another machine, so it is ignored")
        elif name != "name":
            reading.report(origin(key), name, "a key that tfenv does not use")
    if "dependencies" not in seen:
        malformed(file, "it has no list of dependencies")


def _read_dependency(reading: Reading, node: Any, origin: str, path: Path) -> None:
    if node.id != "mapping":
        add_conda_spec(reading, _text(node, origin), origin, path.parent)
        return
    for key, value in node.value:
        name = _text(key, origin).lower()
        if name == "pip" and (value.id == "sequence" or not _text(value, origin)[:1].isdigit()):
            _read_pip_section(reading, value, origin, path)
        elif name.startswith("sel("):
            entry = f"{name}: {_text(value, origin)}"
            reading.report(origin, entry, "left out, since it is only for some platforms")
        else:
            add_conda_spec(reading, f"{name} {_text(value, origin)}", origin, path.parent)


def _read_pip_section(reading: Reading, section: Any, origin: str, path: Path) -> None:
    def line(node: Any) -> str:
        pairs = node.value if node.id == "mapping" else ()
        joined = " ".join(f"{_text(key, origin)}: {_text(value, origin)}" for key, value in pairs)
        return joined or _text(node, origin)

    lines = [(node.start_mark.line + 1, line(node)) for node in _items(section, origin)]
    RequirementsReader(reading).read_lines(lines, path)


def _compose(text: str, file: str) -> Any:
    """Nodes keep their lines, 3.10 stays text, and aliases are not expanded."""
    import yaml

    # Editors put in tabs, and web pages odd spaces. YAML allows neither.
    text = re.sub("[\u00a0\u3000]", " ", text).replace("\uff1a", ": ").replace("\t", "    ")
    text = re.sub("[\u200b-\u200f\ufeff]", "", text)
    text = re.sub(r"(?m)^( *)- +", r"\1- ", re.sub(r"(?m)^( *)-(?=[A-Za-z_])", r"\1- ", text))
    try:
        return yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "Check that the entries of a list are indented alike."
        malformed(file + line, f"this is not valid YAML: {error.problem}", hint)
    except (yaml.YAMLError, RecursionError) as error:
        malformed(file, f"this is not valid YAML: {str(error).splitlines()[0]}")


def _items(node: Any, origin: str) -> list[Any]:
    if node.id == "mapping":
        malformed(origin, "expected a list, with a - before each entry")
    return list(node.value) if node.id == "sequence" else [node] if node.value else []


def _text(node: Any, origin: str) -> str:
    if node.id != "scalar":
        malformed(origin, "expected one package here, not a list; check the indentation")
    return str(node.value)
