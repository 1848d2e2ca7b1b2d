"""Prints the public names of this Python's library, as JSON. It runs in Python 2.7 too."""

import importlib
import json
import os
import pkgutil
import re
import sys
import sysconfig
import types
import warnings

# These act when they are imported, need a display, or are not for programs to import.
_SKIPPED = re.compile(
    "(^|[.])(_|tests?$)|^(antigravity|this|idlelib|turtle|lib2to3|ensurepip|encodings|pydoc_data|xx)"
)
# The classes whose names an error gives without a module, and which are rarely another package's.
_CLASSES = (
    "array.array pathlib.PosixPath threading.Thread xml.etree.ElementTree.Element "
    "xml.etree.ElementTree.ElementTree datetime.datetime"
)
_BUILT_IN = (str, dict, list, int, float)
# By module, the names that older Pythons have.
_KNOWN = {}  # type: dict[str, list[str]]


def module_names(path, module):
    # type: (str, object) -> set[str]
    """Without the modules that it merely imports, and the constants that differ by build."""
    names = set()
    for name in dir(module) + _served_on_request(module):
        is_imported = isinstance(getattr(module, name, None), types.ModuleType)
        is_constant = name.isupper() and path != "datetime"
        if not (name.startswith("_") or is_imported or is_constant):
            names.add(path + "." + name)
    return names


def _served_on_request(module):
    # type: (object) -> list[str]
    """A name on its way out is missing from dir(), and the module's __getattr__ still gives it."""
    path = getattr(module, "__name__", "")
    return [name for name in _KNOWN.get(path, ()) if hasattr(module, name)]


def walk(path):
    # type: (str) -> set[str]
    if _SKIPPED.search(path):
        return set()
    try:
        module = importlib.import_module(path)
    except Exception:
        return set()  # It is for another system.
    names = {path} | module_names(path, module)
    for _, inner, _ in pkgutil.iter_modules(getattr(module, "__path__", [])):
        names |= walk(path + "." + inner)
    return names


def methods():
    # type: () -> set[str]
    classes = list(_BUILT_IN)  # type: list[type]
    for path in _CLASSES.split():
        module, _, name = path.rpartition(".")
        if module != "pathlib" or sys.version_info[0] > 2:
            classes.append(getattr(importlib.import_module(module), name))
    members = ((each.__name__, name) for each in classes for name in dir(each))
    return {kind + "." + name for kind, name in members if not name.startswith("_")}


def main():
    # type: () -> None
    warnings.simplefilter("ignore")
    with open("known.txt") as known:
        for line in known:
            module, _, member = line.strip().rpartition(".")
            _KNOWN.setdefault(module, []).append(member)
    folder = sysconfig.get_path("stdlib")
    found = pkgutil.iter_modules([folder, os.path.join(folder, "lib-dynload")])
    names = set()  # type: set[str]
    for path in [name for _, name, _ in found] + list(sys.builtin_module_names):
        names |= walk(path)
    print(json.dumps({"names": sorted(names), "methods": sorted(methods())}))


if __name__ == "__main__":
    main()
