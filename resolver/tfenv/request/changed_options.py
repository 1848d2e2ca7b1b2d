"""The flags of a command, with the changes that would cure its faults."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tfenv.base.requirements import from_index, package_key
from tfenv.faults.change import Change
from tfenv.request.options import Options
from tfenv.request.spec import Spec, specifier

_VERSION_FLAGS = ("tf", "python", "keras")
_BOUNDS = re.compile("[<>=!~].*")


def options_with(changes: Sequence[Change], typed: Options, spec: Spec) -> Iterator[Options]:
    """The ways to make the changes, the least first. There is none against a typed flag.

    They apply to ``spec``, which the typed flags gave, with its machines.
    """
    versions = {
        flag: value for each in changes for flag in _VERSION_FLAGS if (value := getattr(each, flag))
    }
    for flag, held in zip(_VERSION_FLAGS, (spec.tensorflow, spec.python, spec.keras), strict=True):
        if flag in versions and held and getattr(typed, flag):
            if specifier(held).is_disjoint(specifier(versions[flag])):
                return
            versions[flag] = _common(held, versions[flag])
    packages = {package_key(text): text for text in spec.packages}
    for text in (text for each in changes for text in each.packages):
        packages[package_key(text)] = _narrowed(packages.get(package_key(text)), text)
    options = Options(
        name=typed.name,
        from_paths=typed.from_paths,
        extras=typed.extras,
        without=typed.without if typed.from_paths else (),
        loosen=typed.loosen,
        age=typed.age,
        with_packages=list(packages.values()),
        tf=versions.get("tf", typed.tf),
        python=versions.get("python", typed.python),
        keras=versions.get("keras", typed.keras),
    )
    yield options
    # What the project's files say about the other one is what has just failed.
    if "tf" in versions and spec.python and not options.python:
        yield (options := replace(options, python="any"))
    elif "python" in versions and spec.tensorflow and not options.tf:
        yield replace(options, tf="any")
    if versions.get("tf", "").startswith("1.") and spec.tf1_layer is not False:
        yield replace(options, tf1_layer=True)


def _common(typed: str, wanted: str) -> str:
    """The versions that both allow, in the words of either where those say it."""
    common = specifier(typed) & specifier(wanted)
    fitting = (text for text in (typed, wanted) if specifier(text).is_subset(common))
    return next(fitting, str(common))


def _narrowed(held: str | None, added: str) -> str:
    """A package that was asked for by name keeps its own bounds and extras too."""
    if not held or re.search("[@;]", held):
        return held or added
    bounds = _BOUNDS.search(added)
    if bounds:
        held = f"{held},{bounds[0]}" if _BOUNDS.search(held) else f"{held}{bounds[0]}"
    with_extras = from_index(added) if "[" in added else None
    if not (with_extras and (merged := from_index(held))):
        return held
    merged.extras |= with_extras.extras
    return str(merged)
