"""The flags and the text of tfenv export."""

from tfenv.base.values import either
from tfenv.cli.flags import AS_JSON, DOWNLOADS, command, flag, project_here
from tfenv.cli.output import show
from tfenv.cli.progress import shown_progress
from tfenv.commands.context import Context
from tfenv.commands.export import export_environment
from tfenv.export.files import FORMATS
from tfenv.request.options import Options


@command("name", *DOWNLOADS)
def main(
    options: Options,
    form: str = flag("--format NAME", f"{either(FORMATS)}.", "environment"),
    platform: str | None = flag("--platform NAME", "Which section of the lock.", None),
    as_json: bool = AS_JSON,
) -> None:
    """Print the lock in another tool's format.

    tfenv export my-env --format dockerfile > Dockerfile
    """
    with shown_progress() as progress:
        exported = export_environment(
            Context(options, project_here(), progress), form.lower(), platform
        )
        for text in exported.missing:
            progress.remark(f"Not in this file: {text}")
    show(exported.to_json(), exported.content.splitlines(), as_json)
