"""The flags and the text of tfenv remove."""

from tfenv.cli.flags import AS_JSON, YES, argument, command, project_here
from tfenv.cli.output import confirm, show, wrap
from tfenv.cli.progress import shown_progress
from tfenv.commands.context import Context
from tfenv.commands.remove import remove_environment


@command()
def main(
    name: str = argument("NAME", "The environment.", ...), yes: bool = YES, as_json: bool = AS_JSON
) -> None:
    """Delete an environment that tfenv built. Its files in envs/NAME stay.

    tfenv remove my-env
    """
    with shown_progress() as progress:
        context = Context(None, project_here(), progress)
        removed = remove_environment(context, name, lambda path: confirm(f"Delete {path}?", yes))
    done = f"Removed {name}." if removed else f"{name} has not been built, so nothing was removed."
    content = {"ok": True, "name": name, "removed": removed}
    show(content, wrap(f"{done} `tfenv create {name}` builds it from envs/{name}/."), as_json)
