"""What add, drop, upgrade and rollback share: their flag, and their text."""

from collections.abc import Callable, Iterator

from tfenv.cli.create import created_lines, hand_change_lines
from tfenv.cli.flags import flag, project_here
from tfenv.cli.lock import file_lines
from tfenv.cli.output import field, show
from tfenv.cli.progress import shown_progress
from tfenv.commands.change import Changer
from tfenv.commands.created import Created

VERIFY = flag("--verify/--no-verify", "Run the workload. By default, if it ran before.", None)


def change(
    action: Callable[[Changer], Created], name: str | None, verify: bool | None, as_json: bool
) -> int:
    with shown_progress() as progress:
        created = action(Changer(name, project_here(), verify, progress))
    locked = created.locked
    moves = [move._asdict() for move in locked.moves] if created.switched else []
    written = sorted(locked.changed) if created.switched else []
    show({**created.to_json(), "changes": moves, "written": written}, _lines(created), as_json)
    return 0 if created.ok else 1


def _lines(created: Created) -> Iterator[str]:
    report, name = created.report, created.locked.request.name
    if not created.ok:
        yield from created_lines(created)
        return
    if not created.locked.moves:
        yield "No package has changed."
    yield from file_lines(created.locked)
    if not report:
        yield from field("Verdict", f"not verified; run `tfenv verify {name}`")
    else:
        yield from field("Verdict", report.verdict + ", from an earlier run" * report.earlier)
    yield from hand_change_lines(created)
