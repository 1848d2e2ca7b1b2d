"""pyproject.toml, with PEP 621, dependency groups, or Poetry's or pixi's tables; and Pipfile."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from tfenv.base.errors import quote
from tfenv.base.requirements import package_name
from tfenv.base.textfiles import parse_toml
from tfenv.importer.alternatives import newest_range
from tfenv.importer.conda_files import add_conda_spec
from tfenv.importer.model import Entry, Lines, Reading, malformed
from tfenv.importer.pip_lines import add_requirement
from tfenv.importer.requirements_txt import RequirementsReader

# Each can multiply the work of those before it.
_MOST_INCLUDES = 50
_COMPILING_BACKENDS = ("scikit_build_core", "mesonpy", "maturin")
_MARKER_KEYS = ("sys_platform", "platform_system", "platform_machine", "os_name", "python_version")


class TomlReader:
    def __init__(self, reading: Reading, path: Path, text: str) -> None:
        self._reading, self._folder, self._file = reading, path.parent, reading.shown(path)
        self._data = parse_toml(text, self._file)
        self._lines = Lines(self._file, text)

    def read(self) -> None:
        self._read_project()
        self._read_groups()
        self._read_poetry()
        self._read_pipfile()
        self._read_pixi(() if self._file.lower().endswith("pixi.toml") else ("tool", "pixi"))
        self._read_build()

    def _read_project(self) -> None:
        if name := self._at(str, "project", "name"):
            self._reading.own_names.add(package_name(name))
        if python := self._at(str, "project", "requires-python"):
            self._reading.add(Entry("python", python, self._lines.origin("requires-python")))
        for text in self._at(list, "project", "dependencies"):
            self._add(text, None)
        for extra in self._at(dict, "project", "optional-dependencies"):
            for text in self._at(list, "project", "optional-dependencies", extra):
                self._add(text, extra)
        if "dependencies" in self._at(list, "project", "dynamic"):
            files = self._at(dict, "tool", "setuptools", "dynamic", "dependencies").get("file", [])
            for file in files if isinstance(files, list) else [files]:
                RequirementsReader(self._reading).read_file(self._folder / str(file))
        for name in self._at(dict, "tool", "uv", "sources"):
            origin = self._key_origin(name)
            self._reading.report(origin, name, "taken from the index, not from tool.uv.sources")

    def _read_groups(self) -> None:
        from packaging.dependency_groups import resolve_dependency_groups

        # packaging refuses the typing mistakes that tfenv corrects, so it is given numbers.
        texts: list[str] = []
        groups: dict[str, list[Any]] = {}
        for name in self._at(dict, "dependency-groups"):
            groups[name] = []
            for item in self._at(list, "dependency-groups", name):
                if isinstance(item, str):
                    groups[name].append(str(len(texts)))
                    texts.append(item)
                elif item not in groups[name]:
                    groups[name].append(item)
        if sum(map(len, groups.values())) - len(texts) > _MOST_INCLUDES:
            malformed(self._file, f"the groups are over the limit of {_MOST_INCLUDES} includes")
        for name in groups:
            try:
                numbers = resolve_dependency_groups(groups, name)
            except Exception as errors:  # An ExceptionGroup, which Python 3.10 cannot name.
                malformed(self._file, str(getattr(errors, "exceptions", [errors])[0]))
            for number in dict.fromkeys(numbers):
                self._add(texts[int(number)], name)

    def _read_poetry(self) -> None:
        poetry = ("tool", "poetry")
        if name := self._at(str, *poetry, "name"):
            self._reading.own_names.add(package_name(name))
        extras = {
            extra: [package_name(str(name)) for name in self._at(list, *poetry, "extras", extra)]
            for extra in self._at(dict, *poetry, "extras")
        }
        tables: list[tuple[str | None, tuple[str, ...]]] = [
            (None, ("dependencies",)),
            ("dev", ("dev-dependencies",)),
            *((g, ("group", g, "dependencies")) for g in self._at(dict, *poetry, "group")),
        ]
        for group, keys in tables:
            for name, value in self._at(dict, *poetry, *keys).items():
                in_extras = [e for e, names in extras.items() if package_name(name) in names]
                for choice in value if isinstance(value, list) else [value]:
                    is_optional = isinstance(choice, dict) and choice.get("optional")
                    for into in (in_extras or ["optional"]) if is_optional else [group]:
                        self._add_table(name, choice, into)
        self._add_sources(self._at(list, *poetry, "source"))

    def _read_pipfile(self) -> None:
        for key, group in (("packages", None), ("dev-packages", "dev")):
            for name, value in self._at(dict, key).items():
                self._add_table(name, value, group)
        for key in ("python_version", "python_full_version"):
            if python := self._at(str, "requires", key):
                self._reading.add(Entry("python", f"=={python}.*", self._lines.origin(key)))
        self._add_sources(self._at(list, "source"))

    def _read_pixi(self, top: tuple[str, ...]) -> None:
        """Tables for one platform count only where that is Linux."""
        places: list[tuple[str | None, tuple[str, ...]]] = [(None, top)]
        places += [(name, (*top, "feature", name)) for name in self._at(dict, *top, "feature")]
        for group, keys in places:
            for inner in (
                keys,
                *((*keys, "target", name) for name in ("linux-64", "linux", "unix")),
            ):
                for name, value in self._at(dict, *inner, "dependencies").items():
                    version = value.get("version", "*") if isinstance(value, dict) else value
                    spec, into = f"{name} {version}", group and package_name(group)
                    add_conda_spec(self._reading, spec, self._key_origin(name), self._folder, into)
                for name, value in self._at(dict, *inner, "pypi-dependencies").items():
                    if not (isinstance(value, dict) and value.get("path") in (".", "./")):
                        self._add_table(name, value, group)

    def _read_build(self) -> None:
        backend = self._at(str, "build-system", "build-backend")
        if backend.startswith(_COMPILING_BACKENDS):
            self._reading.to_compile.append((self._folder, self._lines.origin(backend), []))
        elif self._at(list, "tool", "setuptools", "ext-modules"):
            self._reading.to_compile.append((self._folder, self._lines.origin("ext-modules"), []))

    def _add_sources(self, sources: list[Any]) -> None:
        for source in (source for source in sources if isinstance(source, dict)):
            if (url := source.get("url")) and str(source.get("name")).lower() != "pypi":
                self._reading.add(Entry("index", str(url), self._lines.origin(str(url))))

    def _add(self, text: object, group: str | None) -> None:
        if not isinstance(text, str):
            malformed(self._file, f"{quote(text)} is not a requirement in quotes")
        origin = self._lines.origin(f'"{text[:60]}', f"'{text[:60]}")
        self._add_text(text, origin, group)

    def _add_text(self, text: str, origin: str, group: str | None) -> None:
        group = group and package_name(group)
        add_requirement(self._reading, text, origin, self._folder, group=group)

    def _add_table(self, name: str, value: object, group: str | None) -> None:
        """Poetry and Pipfile both give a version, or a table with one."""
        table: dict[str, Any] = value if isinstance(value, dict) else {"version": value}
        origin = self._key_origin(name)
        versions = self._specifier(str(table.get("version", "*")), origin)
        if name.lower() == "python":
            self._reading.add(Entry("python", versions, origin))
            return
        listed = table.get("extras", [])
        extras = ",".join(map(str, listed)) if isinstance(listed, list) else str(listed)
        text = f"{name}[{extras}]" if extras else name
        if git := table.get("git"):
            commit = next((table[k] for k in ("rev", "ref", "tag", "branch") if k in table), None)
            address = str(git) if str(git).startswith("git+") else f"git+{git}"
            text += f" @ {address}" + (f"@{commit}" if commit else "")
            text += f"#subdirectory={table['subdirectory']}" if "subdirectory" in table else ""
        elif place := table.get("url") or table.get("file") or table.get("path"):
            text = f"{text} @ {place}" if "://" in str(place) else f"./{place}"
        else:
            text += versions
        markers = " and ".join(f"({marker})" for marker in self._markers(table, origin))
        self._add_text(f"{text} ; {markers}" if markers else text, origin, group)

    def _markers(self, table: dict[str, Any], origin: str) -> list[str]:
        markers = [str(table["markers"])] if "markers" in table else []
        markers += [f"{key} {table[key]}" for key in _MARKER_KEYS if key in table]
        markers += [f"sys_platform == '{table['platform']}'"] if "platform" in table else []
        pythons = self._specifier(str(table.get("python", "*")), origin)
        for operator, number in re.findall(r"([=<>!~]+)([^,]+)", pythons):
            markers.append(f"python_full_version {operator} '{number}'")
        return markers

    def _specifier(self, text: str, origin: str) -> str:
        with suppress(InvalidSpecifier):
            return str(SpecifierSet(text))
        try:
            versions, is_partial = newest_range(text)
        except ValueError:
            malformed(origin, f"{quote(text)} is not a version, or matches none")
        if is_partial:
            self._reading.report(origin, text, f"read as {versions}, its newest choice")
        return versions

    def _key_origin(self, name: str) -> str:
        return self._lines.origin(f"\n{name} ", f"\n{name}=", f'"{name}"', f" {name} ")

    def _at(self, kind: type, *keys: str) -> Any:
        """The value, or an empty one. Keys match in any letter case."""
        value: Any = self._data
        for depth, key in enumerate(keys, start=1):
            if key not in value:
                key = next((other for other in value if other.lower() == key), key)
            expected = kind if depth == len(keys) else dict
            value = value.get(key, expected())
            if not isinstance(value, expected):
                noun = {"dict": "a table", "list": "a list", "str": "text"}[expected.__name__]
                malformed(self._lines.origin(key), f"{'.'.join(keys[:depth])} must be {noun}")
        return value
