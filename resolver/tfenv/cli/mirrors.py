"""The flags and the text of tfenv mirrors."""

from collections.abc import Iterator
from typing import Any

from tfenv.base.errors import BadInput
from tfenv.cli.flags import AS_JSON, argument, command, flag
from tfenv.cli.output import columns, show
from tfenv.commands.context import Context
from tfenv.commands.mirrors import describe_mirror, time_mirrors
from tfenv.sources import mirrors


@command()
def main(
    words: list[str] | None = argument("[NAME | use NAME]", "`use none` forgets the mirror."),
    check: bool = flag("--check", "Time how fast each answers."),
    as_json: bool = AS_JSON,
) -> int:
    """List the mirrors, print one's settings, or remember one.

    tfenv mirrors --check
    tfenv mirrors use tuna
    """
    context, words = Context(), words or []
    using = words[:1] == ["use"]
    if len(words) > 1 + using or words == ["use"]:
        raise BadInput("usage", "Write `tfenv mirrors NAME` or `tfenv mirrors use NAME`.")
    chosen = mirrors.parse_mirror(words[-1], context.matrix.folder) if words else None
    if using:
        mirrors.remember_mirror(chosen)
    listed = [chosen] if chosen else list(mirrors.known_mirrors(context.matrix.folder).values())
    rows = [describe_mirror(mirror) for mirror in listed]
    if check:
        for row, times in zip(rows, time_mirrors(listed, context.sources()), strict=True):
            row |= times
    answers = [row[key] for row in rows for key in ("conda_check", "index_check") if row.get(key)]
    works = not check or any(answer["status"] == 200 for answer in answers)
    result = {"ok": works, "remembered": mirrors.remembered_mirror(), "mirrors": rows}
    show(result, _mirror_lines(result, check, settings=chosen is not None), as_json)
    return 0 if works else 1


def _mirror_lines(result: dict[str, Any], checked: bool, settings: bool) -> Iterator[str]:
    def cell(row: dict[str, Any], part: str) -> str:
        if not (answer := row.get(f"{part}_check")):
            return "yes" if row[part] and not checked else "-"
        if answer["status"] == 200:
            return f"{answer['seconds'] * 1000:.0f} ms"
        return f"HTTP {answer['status']}" if answer["status"] else "no answer"

    rows = [[r["name"], cell(r, "conda"), cell(r, "index"), r["title"]] for r in result["mirrors"]]
    yield from (*columns([["Name", "conda", "PyPI", "Run by"], *rows]), "")
    for row in result["mirrors"] if settings else ():
        if row["lacks"]:
            yield f"It lacks: {', '.join(row['lacks'])}\n"
        if row["condarc"]:
            yield from ("# For conda itself, in .condarc:", row["condarc"])
        yield from ("# For pip itself, in pip.conf or pip.ini:", row["pip_conf"])
    remembered = result["remembered"]
    yield f"tfenv uses {remembered}." if remembered else "`tfenv mirrors use NAME` remembers one."
