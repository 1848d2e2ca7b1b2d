"""The flags and the text of tfenv matrix."""

from tfenv.cli.flags import AS_JSON, DOWNLOADS, argument, command
from tfenv.cli.matrix_text import builds_lines, overview_lines, release_lines
from tfenv.cli.output import show, wrap
from tfenv.cli.progress import shown_progress
from tfenv.commands.context import Context
from tfenv.commands.matrix import channel_builds, check_matrix, update_matrix
from tfenv.matrix import describe
from tfenv.request.options import Options
from tfenv.request.spec import parse_tensorflow, specifier

# Every subcommand accepts these, but only one uses them.
_FOR_BUILDS = ("channels", "platform")
_HELP = "A release, such as 2.10."


@command("matrices", hidden=(*DOWNLOADS, *_FOR_BUILDS))
def show_matrix(
    options: Options, version: str | None = argument("[VERSION]", _HELP), as_json: bool = AS_JSON
) -> None:
    """Show the compatibility matrix, or one release with its sources.

    tfenv matrix
    tfenv matrix 2.10
    """
    matrix = Context(options).matrix
    if version is None:
        result = describe.overview(matrix)
        show(result, overview_lines(result), as_json)
        return
    release = max(specifier(parse_tensorflow(version, matrix) or "").filter(matrix.releases))
    result = describe.details(matrix, matrix.releases[release])
    show(result, release_lines(result), as_json)


@command(*_FOR_BUILDS, "matrices", *DOWNLOADS)
def builds(
    options: Options, version: str = argument("VERSION", _HELP, ...), as_json: bool = AS_JSON
) -> None:
    """List the builds of a release that the conda channels offer.

    tfenv matrix builds 2.6 --platform linux-64
    """
    with shown_progress() as progress:
        result = channel_builds(Context(options, ".", progress), version)
    show(result, builds_lines(result), as_json)


@command("matrices", *DOWNLOADS, hidden=_FOR_BUILDS)
def update(options: Options, as_json: bool = AS_JSON) -> int:
    """Add the releases that are newer than the matrix.

    tfenv matrix update
    """
    with shown_progress() as progress:
        result = update_matrix(Context(options, ".", progress))
    lines = []
    for version in (added["tensorflow"] for added in result["added"]):
        lines += wrap(f"Added {version}, as derived and untested. Ask for it with --tf {version}.")
    for skipped in result["skipped"]:
        lines += wrap(f"Could not add {skipped['tensorflow']}: {skipped['reason']}")
    show(result, lines or ["The index has no release that is newer than the matrix."], as_json)
    return 0 if result["ok"] else 1


@command("matrices", *DOWNLOADS, hidden=_FOR_BUILDS)
def check(
    options: Options, version: str | None = argument("[VERSION]", _HELP), as_json: bool = AS_JSON
) -> int:
    """Compare the matrix with the published wheels.

    tfenv matrix check 2.21
    """
    with shown_progress() as progress:
        result = check_matrix(Context(options, ".", progress), version)
    differences = result["differences"]
    lines = [line for difference in differences for line in wrap(difference, "", "  ")]
    lines.append(f"{result['builds']} builds compared, with {len(differences)} differences.")
    show(result, lines, as_json)
    return 0 if result["ok"] else 1


SUBCOMMANDS = {"show": show_matrix, "builds": builds, "update": update, "check": check}
