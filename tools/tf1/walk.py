"""Runs in an environment's own Python. It prints each name with its arguments, as JSON.

python walk.py          every public name, those of tf.contrib included
python walk.py FILE     the names in that JSON list; one that is not there is left out
"""

import importlib
import inspect
import json
import sys
import types
from typing import Any, Dict, Iterator, List, Optional, Tuple

Arguments = Optional[Dict[str, str]]
_NOT_API = ("compat.v1", "compat.v2", "python", "core", "compiler", "tools", "examples", "raw_ops")
_PLAIN = (bool, int, float, str, type(None))
_DEEPEST = 4


def arguments_of(thing: Any) -> Arguments:
    """By name, each default that is a plain value."""
    from tensorflow.python.util import tf_decorator

    try:
        function = thing.__init__ if inspect.isclass(thing) else thing
        parameters = inspect.signature(tf_decorator.unwrap(function)[1]).parameters
    except (TypeError, ValueError, AttributeError):
        return None
    return {
        "**" if each.kind is each.VAR_KEYWORD else name: (
            repr(each.default) if isinstance(each.default, _PLAIN) else ""
        )
        for name, each in parameters.items()
        if each.kind is not each.VAR_POSITIONAL and name != "self"
    }


def public_names(module: Any, path: str) -> Iterator[Tuple[str, Any]]:
    for name in dir(module):
        inner = f"{path}.{name}"
        if name.startswith("_") or inner.partition(".")[2] in _NOT_API:
            continue
        try:
            found = getattr(module, name)
            dir(found)  # A lazy module loads now.
        except (ImportError, AttributeError):
            continue
        if not isinstance(found, types.ModuleType):
            if type(found).__name__ != "_Feature":
                yield inner, found
        elif _is_part(found, inner):
            yield inner, found
            yield from public_names(found, inner)


def _is_part(module: Any, path: str) -> bool:
    """Not a module that its holder has only imported for itself."""
    own = module.__name__.replace("tensorflow_core", "tensorflow")
    if path.count(".") > _DEEPEST or ".python." in f"{path}.":
        return False
    if not path.startswith("tensorflow.contrib."):
        return path == "tensorflow.contrib" or "._v1" in own or "_api.v1" in own
    return path.count(".") == 2 or (path.count(".") == 3 and own.startswith("tensorflow.contrib"))


def looked_up(paths: List[str]) -> Iterator[Tuple[str, Any]]:
    """On the real 1.15, names that are there only by the way are left out too."""
    is_real = "tfenv_tf1" not in sys.modules
    for path in paths:
        found: Any = sys.modules["tensorflow"]
        parts = path.split(".")
        try:
            for count in range(2, len(parts) + 1):
                holder, found = found, _member(found, ".".join(parts[:count]))
                if is_real and _is_incidental(holder, found, ".".join(parts[:count])):
                    break
            else:
                yield path, found
        except (ImportError, AttributeError):
            continue


def _is_incidental(holder: Any, found: Any, path: str) -> bool:
    """Such as a method, or a module that its holder has imported for itself."""
    is_private = ".python." in path
    if not isinstance(holder, types.ModuleType) or ("._" in path and not is_private):
        return True
    if isinstance(found, types.ModuleType) and (is_private or path.count(".") > 2):
        own = found.__name__.replace("tensorflow_core", "tensorflow")
        return own != path and (is_private or (".contrib." in path and ".contrib." not in own))
    return type(found).__name__ == "_Feature"


def _member(holder: Any, path: str) -> Any:
    try:
        return getattr(holder, path.rpartition(".")[2])
    except AttributeError:
        return importlib.import_module(path)


def main() -> None:
    tf = importlib.import_module("tensorflow")
    if sys.argv[1:]:
        with open(sys.argv[1], encoding="utf-8") as file:
            names = looked_up(json.load(file))
    else:
        names = public_names(tf, "tensorflow")
    print(json.dumps({path: arguments_of(found) for path, found in names}))


if __name__ == "__main__":
    main()
