"""Versions with alternatives, as Poetry and conda write them, in the spelling that pip has."""

import re

from packaging.version import Version


def newest_range(constraint: str) -> tuple[str, bool]:
    """Joins neighbouring alternatives. Also says whether older ones had to be left out.

    Raises ValueError for what is no constraint, or matches nothing.
    """
    from poetry.core.constraints.version import parse_constraint

    *older, newest = str(parse_constraint(constraint)).replace(".dev0", "").split(" || ")
    while older:
        end = re.search(r"<([0-9.]+)$", older[-1])
        start = re.match(r">=([0-9.]+)(?:,|$)", newest)
        if not (end and start and Version(end[1]) == Version(start[1])):
            break
        newest = (older.pop()[: end.start()] + newest[start.end() :]).strip(",")
    if newest == "<empty>":
        raise ValueError(constraint)
    newest = re.sub(r"(<[0-9.]*?)(\.0)+$", r"\1", newest)  # <2.0.0 reads better as <2.
    return f"=={newest}" if newest[:1].isdigit() else newest.removeprefix("*"), bool(older)
