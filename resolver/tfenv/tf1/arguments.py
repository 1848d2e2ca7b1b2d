"""Functions and classes whose arguments have another order or other defaults than in 1.15."""

from functools import wraps
from inspect import signature
from typing import Any, Callable, Dict, List

from .settings import ARGUMENTS


def restore(tf: Any) -> None:
    done = set()
    for path, (order, defaults) in ARGUMENTS.items():
        *modules, name = path.split(".")[1:]
        holder = tf
        for module in modules:
            holder = getattr(holder, module)
        found = getattr(holder, name)
        if not isinstance(found, type):
            setattr(holder, name, _as_in_1_15(found, order, defaults, 0))
        elif found not in done:  # A class has several names.
            done.add(found)
            found.__init__ = _as_in_1_15(found.__init__, order, defaults, 1)  # type: ignore[misc]


def _as_in_1_15(
    function: Callable[..., Any], order: List[str], defaults: Dict[str, Any], skipped: int
) -> Any:
    """Passes every argument by its name, but for the ``skipped`` first, such as self."""

    @wraps(function)
    def call(*values: Any, **keywords: Any) -> Any:
        given = values[skipped:]
        named = dict(zip(order, given))
        if len(given) > len(order) or named.keys() & keywords.keys():
            raise TypeError(f"{function.__qualname__}() got too many arguments")
        return function(*values[:skipped], **{**defaults, **named, **keywords})

    call.__signature__ = signature(function)  # type: ignore[attr-defined]
    return call
