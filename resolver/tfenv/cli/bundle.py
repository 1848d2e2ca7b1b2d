"""The flags and the text of tfenv bundle."""

from pathlib import Path

from tfenv.base.values import shell_word, size_text
from tfenv.cli.flags import AS_JSON, DOWNLOADS, command, flag, project_here
from tfenv.cli.output import command_field, show, wrap
from tfenv.cli.progress import shown_progress
from tfenv.commands.bundle import make_bundle
from tfenv.commands.context import Context
from tfenv.request.options import Options


@command("name", *DOWNLOADS)
def main(
    options: Options,
    output: Path = flag("--output -o PATH", "A folder, or a .tar or .zip file.", ...),
    platform: str | None = flag("--platform NAME", "Which section of the lock.", None),
    as_json: bool = AS_JSON,
) -> None:
    """Pack a lock's files, and tfenv, for a machine with no network.

    tfenv bundle my-env -o my-env.tar
    """
    with shown_progress() as progress:
        result = make_bundle(Context(options, project_here(), progress), platform, output)
    wrote = f"Wrote {output} ({size_text(result['bytes'] / 1e6)}) for {result['platform']}."
    lines = wrap(f"{wrote} Its README.txt says how to install tfenv from it.")
    lines.append(command_field("There, run", f"tfenv create --bundle {shell_word(output.name)}"))
    show(result, lines, as_json)
