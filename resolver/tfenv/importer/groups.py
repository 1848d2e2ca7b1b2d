"""Which of a project's extras and dependency groups are taken."""

import re
from collections.abc import Callable, Sequence

from packaging.requirements import Requirement

from tfenv.base.errors import BadInput, did_you_mean, quote
from tfenv.base.requirements import from_index, package_name
from tfenv.base.values import either, shortened
from tfenv.importer.files import is_for_development
from tfenv.importer.model import Entry, Reading


def add_groups(
    reading: Reading, asked: list[str], names_tensorflow: Callable[[Sequence[Entry]], bool]
) -> None:
    """Takes those asked for, and TensorFlow where only a group has it. The rest are offered."""
    groups = reading.groups
    for name in (name for name in asked if name not in groups):
        known = f"It has: {', '.join(groups)}." if groups else "It has none."
        message = f"The project has no extra or group named {quote(name)}."
        raise BadInput("unknown-extra", message, did_you_mean(name, groups) or [known])
    taken = _take(reading, [*asked, *_own_extras(reading, reading.entries)], set())
    offering = [name for name in groups if names_tensorflow(groups[name])]
    if offering and not names_tensorflow(reading.entries):
        name = min(offering, key=lambda name: _rank(name, groups[name]))
        if is_for_development(name):
            _take_only_tensorflow(reading, name, names_tensorflow)
        else:
            reason = "included, since the project names TensorFlow only there"
            reading.report(groups[name][0].origin, f"the extra {name}", reason)
            _take(reading, [name], taken)
    for name in (name for name in groups if name not in taken and groups[name]):
        reading.offered += [entry for entry in groups[name] if entry.kind in ("pip", "conda")]
        names = list(dict.fromkeys(package_name(entry.text) for entry in groups[name]))
        listed = either(shortened(names, 5), "and")
        reading.report(groups[name][0].origin, listed, f"optional; --extra {name} adds it")


def _rank(name: str, entries: Sequence[Entry]) -> tuple[bool, int, bool, bool]:
    """Of tf1-gpu and tf2-gpu, the one without a ceiling is what the project is now tested with."""
    has_ceiling = any("<" in entry.text.partition(";")[0] for entry in entries)
    return is_for_development(name), len(entries), has_ceiling, not re.search("gpu|cuda", name)


def _take_only_tensorflow(
    reading: Reading, name: str, names_tensorflow: Callable[[Sequence[Entry]], bool]
) -> None:
    for entry in [entry for entry in reading.groups[name] if names_tensorflow([entry])]:
        reading.add(entry)
        reading.groups[name].remove(entry)
        reason = f"taken from {name}, since the project names TensorFlow only there"
        reading.report(entry.origin, entry.text, reason)


def _take(reading: Reading, pending: list[str], taken: set[str]) -> set[str]:
    while pending:
        if (name := pending.pop(0)) not in taken:
            taken.add(name)
            for entry in reading.groups.get(name, ()):
                reading.add(entry)
            pending += _own_extras(reading, reading.groups.get(name, ()))
    return taken


def _own_extras(reading: Reading, entries: Sequence[Entry]) -> list[str]:
    """An extra may ask for other extras, by the project's own name."""
    own = (entry.text for entry in entries if package_name(entry.text) in reading.own_names)
    parsed: list[Requirement] = list(filter(None, map(from_index, own)))
    return [package_name(extra) for each in parsed for extra in sorted(each.extras)]
