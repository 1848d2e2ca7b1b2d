"""The flags and the text of tfenv cache."""

from typing import Any

from tfenv.base.values import size_text
from tfenv.cli.flags import AS_JSON, YES, command, flag, project_here
from tfenv.cli.output import columns, confirm, show, wrap
from tfenv.cli.progress import shown_progress
from tfenv.commands.cache import clean_caches, describe_caches
from tfenv.commands.context import Context


@command()
def show_caches(yes: bool = flag("--yes -y", ""), as_json: bool = AS_JSON) -> None:
    """Show the size of the caches and of superseded environments.

    tfenv cache
    """
    result = describe_caches(Context(root=project_here()).project)
    rows = [[_size([entry]).rjust(7), entry["what"]] for entry in result["entries"]]
    rows.append([_size(result["entries"]).rjust(7), "in all"])
    lines = [*columns(rows), f"The cache is {result['folder']}"]
    show({**result, "cleaned": False}, lines, as_json)


@command()
def clean(yes: bool = YES, as_json: bool = AS_JSON) -> None:
    """Delete the caches and superseded environments. Those in use keep working.

    tfenv cache clean --yes
    """
    project = Context(root=project_here()).project
    result = describe_caches(project)
    total = _size(result["entries"])
    confirm(f"Delete {total} of caches and superseded environments?", yes)
    with shown_progress() as progress:
        clean_caches(project, progress)
    lines = wrap(f"Deleted {total}. Files that an environment in use shares stay on the disk.")
    show({**result, "cleaned": True}, lines, as_json)


SUBCOMMANDS = {"show": show_caches, "clean": clean}


def _size(entries: list[dict[str, Any]]) -> str:
    return size_text(sum(entry["bytes"] for entry in entries) / 1e6)
