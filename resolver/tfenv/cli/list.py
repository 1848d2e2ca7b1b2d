"""The flags and the text of tfenv list."""

from collections.abc import Iterator

from tfenv.cli.flags import AS_JSON, command, project_here
from tfenv.cli.output import columns, show, wrap
from tfenv.commands.context import Context
from tfenv.commands.list import EnvironmentRow, list_environments


@command()
def main(as_json: bool = AS_JSON) -> None:
    """List this project's environments.

    tfenv list --json
    """
    listed = list_environments(Context(root=project_here()))
    content = {"ok": True, "environments": [entry._asdict() for entry in listed]}
    show(content, _list_lines(listed), as_json)


def _list_lines(listed: list[EnvironmentRow]) -> Iterator[str]:
    if not listed:
        yield "There are no environments here. `tfenv create` builds one."
        return
    rows = [["Name", "TensorFlow", "Python", "Uses", "State", "Last verdict"]]
    for entry in listed:
        cells = entry.tensorflow, entry.python, entry.accelerator, entry.state, entry.verdict
        rows.append([entry.name, *(cell or "-" for cell in cells)])
    yield from columns(rows)
    for entry in listed:
        if entry.problem:
            yield from wrap(entry.problem, "", "  ")
