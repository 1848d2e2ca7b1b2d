"""Three ways to load a module: as another one, from a function, or from its file with changes."""

import builtins
import sys
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any, Callable, Optional

Mend = Callable[[Any], None]


class _AliasLoader(Loader):
    def __init__(self, get: Callable[[], ModuleType]) -> None:
        self._get = get
        self.mend: Optional[Mend] = None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = target = self._get()
        if self.mend:
            self.mend(target)


class _FunctionLoader(Loader):
    def __init__(self, fill: Mend) -> None:
        self._fill = fill
        self.mend: Optional[Mend] = None

    def exec_module(self, module: ModuleType) -> None:
        self._fill(module)
        if self.mend:
            self.mend(module)


class _ChangedLoader(SourceFileLoader):
    importer: Optional[Callable[..., Any]] = None
    mend: Optional[Mend] = None

    def exec_module(self, module: ModuleType) -> None:
        if self.importer:
            vars(module)["__builtins__"] = {**vars(builtins), "__import__": self.importer}
        super().exec_module(module)
        if self.mend:
            self.mend(module)


def alias_spec(name: str, get: Callable[[], ModuleType]) -> ModuleSpec:
    """A second name for a module. Loading its file again would make second classes."""
    return ModuleSpec(name, _AliasLoader(get))


def package_spec(name: str, fill: Mend) -> ModuleSpec:
    return ModuleSpec(name, _FunctionLoader(fill), is_package=True)


def filled_by(spec: ModuleSpec, fill: Mend) -> ModuleSpec:
    """The same module in the same place, whose own file is not run."""
    spec.loader = _FunctionLoader(fill)
    return spec


def changed(
    spec: ModuleSpec, importer: Optional[Callable[..., Any]], mend: Optional[Mend]
) -> ModuleSpec:
    """``importer`` serves the module's import statements, and ``mend`` runs after it."""
    if isinstance(spec.loader, SourceFileLoader):
        spec.loader = _ChangedLoader(spec.name, spec.loader.path)
        spec.loader.importer = importer
    if isinstance(spec.loader, (_AliasLoader, _ChangedLoader, _FunctionLoader)):
        spec.loader.mend = mend
    return spec


def copy_names(source: Any, target: Any) -> None:
    """All but Python's own, such as __name__."""
    for name in dir(source):
        if not name.startswith("__"):
            setattr(target, name, getattr(source, name))
