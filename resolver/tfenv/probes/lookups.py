"""Imports other packages' modules and looks up names in them. It runs none of a project's code.

python lookups.py REQUEST, a JSON file. One line is printed before each name, so that a crash can
be told apart, and one after it if it fails.
"""

import importlib
import json
import os
import re
import sys
import traceback
import types
import warnings
from typing import Any, Dict, Optional

_NO_SUCH_NAME = (
    r"module '(?P<holder>[\w.]+)' has no attribute '(?P<name>\w+)'",
    r"cannot import name '(?P<name>\w+)' from '(?P<holder>[\w.]+)'",
)


def look_up(path: str, is_import: bool) -> None:
    """Only modules are looked into. What another object has often depends on its use."""
    parts = path.split(".")
    found: Any = importlib.import_module(parts[0])
    for count, name in enumerate(parts[1:], start=2):
        if not isinstance(found, types.ModuleType):
            return
        inner = ".".join(parts[:count])
        # As `from a.b import c` does, although a function b may hide the module.
        may_be_module = (is_import and count < len(parts)) or not hasattr(found, name)
        found = sys.modules[inner] if may_be_module and _is_module(inner) else getattr(found, name)


def _is_module(path: str) -> bool:
    try:
        importlib.import_module(path)
    except ImportError as error:
        if not (isinstance(error, ModuleNotFoundError) and path.startswith(str(error.name))):
            raise
        return False
    return True


def _failure(error: BaseException) -> Dict[str, Optional[str]]:
    """``lacks`` is the dotted name that is not there, which may be one that the package uses."""
    lacks = error.name if isinstance(error, ModuleNotFoundError) else None
    for pattern in _NO_SUCH_NAME:
        found = re.search(pattern, str(error))
        if found:
            lacks = found.group("holder") + "." + found.group("name")
    whole = traceback.format_exception_only(type(error), error)[-1]
    # Some messages begin on the line after the name of their kind.
    said = re.sub(r"^([\w.]+:)\s+", r"\1 ", whole.strip()).splitlines()[0]
    return {"error": re.sub(r" \(/[^()]*\)$", "", said)[:300], "lacks": lacks}


def _say(**facts: object) -> None:
    os.write(1, ("\ntfenv:" + json.dumps(facts) + "\n").encode())


def main() -> None:
    with open(sys.argv.pop(1), encoding="utf-8") as file:
        request = json.load(file)
    project, own = os.path.realpath(request["project"]), os.path.realpath(sys.prefix)
    paths = [os.path.realpath(path) + os.sep for path in sys.path]
    kept = [p for p in paths if p.startswith(own + os.sep) or not p.startswith(project + os.sep)]
    sys.path[:] = request["first"] + [path[:-1] for path in kept]
    warnings.simplefilter("ignore")
    broken: Dict[str, Dict[str, Optional[str]]] = {}
    for path, is_import in request["names"]:
        module = path.partition(".")[0]
        _say(trying=path)
        try:
            if module not in broken:
                look_up(path, is_import)
                continue
        except BaseException as error:
            failure = _failure(error)
            if module in sys.modules:
                _say(failed=path, **failure)
                continue
            broken[module] = failure
        _say(failed=path, is_whole=True, **broken[module])
    _say(done=True)
    os._exit(0)  # Some packages leave threads running.


if __name__ == "__main__":
    main()
