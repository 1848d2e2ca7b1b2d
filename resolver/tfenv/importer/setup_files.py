"""setup.cfg, and the literal lists of setup.py, which is parsed and never run."""

import ast
import configparser
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from tfenv.base.credentials import without_credentials
from tfenv.base.requirements import package_name
from tfenv.importer.model import Entry, Lines, Reading, malformed
from tfenv.importer.pip_lines import add_requirement
from tfenv.importer.requirements_txt import RequirementsReader

COMPUTED = "not read, since only running setup.py would give its value"


def parse_ini(text: str, file: str) -> dict[str, dict[str, str]]:
    """By section and key, both in lower case, and keys with _ for -."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text, file)
    except configparser.Error as error:
        line = getattr(error, "lineno", None) or getattr(error, "errors", [(1, "")])[0][0]
        malformed(f"{file}:{line}", "this is neither a [section], a key nor an indented value")
    return {
        name.lower(): {key.replace("-", "_"): value for key, value in parser[name].items()}
        for name in parser.sections()
    }


def read_setup_cfg(reading: Reading, path: Path, text: str) -> None:
    file = reading.shown(path)
    sections, lines = parse_ini(text, file), Lines(file, text)
    options = sections.get("options", {})
    if name := sections.get("metadata", {}).get("name"):
        reading.own_names.add(package_name(name))
    if python := options.get("python_requires", "").partition("#")[0].strip(" \n'\""):
        reading.add(Entry("python", python, lines.origin(python)))
    extras = sections.get("options.extras_require", {})
    for group, value in [(None, options.get("install_requires", "")), *extras.items()]:
        group = group and package_name(group)
        if value.startswith("file:"):
            for name in value.removeprefix("file:").split(","):
                RequirementsReader(reading, group).read_file(path.parent / name.strip())
            continue
        # On one line, a semicolon separates requirements. It may still begin a marker.
        for item in re.split(r"\n|;(?!\s*\(?\s*(?:python_|sys_|platform_|os_|implem))", value):
            if requirement := re.sub(r"(^|\s)#.*", "", item).strip():
                origin = lines.origin(requirement)
                add_requirement(reading, requirement, origin, path.parent, group=group)


def read_egg_requires(reading: Reading, path: Path) -> None:
    """What setup.py computed when the project's source archive was made."""
    group, marker = "", ""
    for number, line in enumerate(reading.open(path).split("\n"), start=1):
        if line.startswith("["):
            group, _, marker = line.strip("[] ").partition(":")
        elif line.strip():
            text = f"{line}; {marker}" if marker else line
            origin = f"{reading.shown(path)}:{number}"
            add_requirement(reading, text, origin, path.parent, group=package_name(group) or None)


class SetupPyReader:
    def __init__(self, reading: Reading, path: Path, text: str) -> None:
        self._reading, self._path, self._file = reading, path, reading.shown(path)
        self._nodes = list(ast.walk(self._parse(text)))
        self._values: dict[str, list[ast.expr]] = {}
        for node in self._nodes:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    if isinstance(target, ast.Name):
                        self._values.setdefault(target.id, []).append(node.value)

    def read(self) -> None:
        for key, value in self._arguments():
            constant = self._resolved(value)
            text = constant.value if isinstance(constant, ast.Constant) else None
            if key == "name" and isinstance(text, str):
                self._reading.own_names.add(package_name(text))
            elif key == "python_requires" and isinstance(text, str):
                self._reading.add(Entry("python", text, self._origin(value)))
            elif key == "install_requires":
                self._add(value, None, "", set())
            elif key in ("ext_modules", "cffi_modules", "rust_extensions"):
                if not (isinstance(constant, ast.List | ast.Tuple) and not constant.elts):
                    about = self._path.parent, self._origin(value), self._build_needs()
                    self._reading.to_compile.append(about)
            elif key == "extras_require":
                for extra, listed in self._pairs(constant):
                    group, _, marker = extra.partition(":")
                    self._add(listed, package_name(group) or None, marker, set())

    def _build_needs(self) -> list[str]:
        """The modules that it imports, and Cython for a source that needs it."""
        modules = []
        for node in self._nodes:
            if isinstance(node, ast.Import):
                modules += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                modules.append(node.module)
            elif isinstance(node, ast.Constant) and str(node.value).endswith(".pyx"):
                modules.append("Cython")
        return list(dict.fromkeys(module.partition(".")[0] for module in modules))

    def _parse(self, text: str) -> ast.Module:
        # Python 2's print statement is what keeps most old files from parsing.
        text = re.sub(r"(?m)^(\s*)print +(?!\().*$", r"\1pass", text.replace("\t", " " * 8))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            origin = f"{self._file}:{getattr(error, 'lineno', None) or 1}"
            malformed(origin, f"this is not Python 3: {getattr(error, 'msg', 'it is too deep')}")

    def _arguments(self) -> Iterator[tuple[str, ast.expr]]:
        for call in (node for node in self._nodes if isinstance(node, ast.Call)):
            if getattr(call.func, "id", getattr(call.func, "attr", None)) == "setup":
                for keyword in call.keywords:
                    if keyword.arg:
                        yield keyword.arg, keyword.value
                    else:
                        yield from self._pairs(self._resolved(keyword.value))

    def _pairs(self, node: ast.expr) -> Iterator[tuple[str, ast.expr]]:
        if isinstance(node, ast.Dict):
            keyed = zip(node.keys, node.values, strict=True)
            yield from ((str(k.value), v) for k, v in keyed if isinstance(k, ast.Constant))
        elif isinstance(node, ast.Call) and getattr(node.func, "id", None) == "dict":
            yield from ((keyword.arg, keyword.value) for keyword in node.keywords if keyword.arg)
        else:
            self._report_computed(node)

    def _resolved(self, node: ast.expr) -> ast.expr:
        """A name's value, where it is given only one."""
        values = self._values.get(node.id, []) if isinstance(node, ast.Name) else []
        return values[0] if len(values) == 1 else node

    def _add(self, node: ast.expr, group: str | None, marker: str, seen: set[str]) -> None:
        pending = [node]
        while pending:
            node = pending.pop()
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in node.value.split("\n"))
                for line in filter(None, lines):
                    text, origin = f"{line}; {marker}" if marker else line, self._origin(node)
                    add_requirement(self._reading, text, origin, self._path.parent, group=group)
            elif isinstance(node, ast.List | ast.Tuple | ast.Set):
                pending += reversed(node.elts)
            elif isinstance(node, ast.Starred):
                pending.append(node.value)
            elif isinstance(node, ast.BinOp) and _joins_lists(node):
                pending += [node.right, node.left]
            elif isinstance(node, ast.Name) and self._resolved(node) is not node:
                if node.id not in seen:
                    seen.add(node.id)
                    pending.append(self._resolved(node))
                    self._report_additions(node.id)
            elif files := self._files_named(node):
                for file in files:
                    if group or self._reading.shown(file) not in self._reading.files:
                        RequirementsReader(self._reading, group).read_file(file)
            else:
                self._report_computed(node)

    def _files_named(self, node: ast.expr) -> list[Path]:
        """As in read("requirements.txt")."""
        texts = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
        names = [text for text in texts if isinstance(text, str) and text.endswith((".txt", ".in"))]
        homes = self._path.parent, self._path.parent / "requirements"
        return [home / name for name in names for home in homes if os.path.isfile(home / name)]

    def _report_additions(self, name: str) -> None:
        for node in self._nodes:
            if isinstance(node, ast.AugAssign) and getattr(node.target, "id", None) == name:
                self._report_computed(node)
            elif isinstance(node, ast.Call) and isinstance(method := node.func, ast.Attribute):
                is_own = getattr(method.value, "id", None) == name
                if is_own and method.attr in ("append", "extend", "insert"):
                    self._report_computed(node)

    def _report_computed(self, node: ast.expr | ast.stmt) -> None:
        code = without_credentials(ast.unparse(node))
        self._reading.report(self._origin(node), code[:80], COMPUTED)

    def _origin(self, node: ast.expr | ast.stmt) -> str:
        return f"{self._file}:{node.lineno}"


def _joins_lists(node: ast.BinOp) -> bool:
    has_text = any(isinstance(side, ast.Constant) for side in (node.left, node.right))
    return isinstance(node.op, ast.Add) and not has_text
