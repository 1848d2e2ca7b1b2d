"""The commands that find what is wrong: doctor and explain."""

import sys
from typing import Annotated

import typer

from tfenv.cli import flags
from tfenv.cli.flags import SOURCES, AsJson, shared_flags
from tfenv.cli.output import can_ask, field, show
from tfenv.errors import BadInput
from tfenv.request.options import Options
from tfenv.textfiles import STANDARD_INPUT


@shared_flags()
def explain_command(
    file: Annotated[
        str, typer.Argument(metavar="[FILE]", help="A log. By default, standard input.")
    ] = STANDARD_INPUT,
    as_json: AsJson = False,
) -> None:
    """Find the cause in an error message or a log."""
    from tfenv.cli.finding_text import explanation_lines
    from tfenv.operations.explaining import explain_log

    if file == STANDARD_INPUT and sys.stdin.isatty():
        end = "Ctrl-Z and Enter" if sys.platform == "win32" else "Ctrl-D"
        print(f"Paste the log, then press {end} on a line of its own.", file=sys.stderr)
    explanation = explain_log(file)
    show(explanation.to_json(), explanation_lines(explanation.findings), as_json)


@shared_flags(SOURCES)
def doctor_command(
    options: Options,
    target: flags.Target = None,
    with_import: Annotated[
        bool, typer.Option("--import/--no-import", help="Also import TensorFlow, which is slow.")
    ] = True,
    report: Annotated[
        bool, typer.Option("--report", help="Print Markdown for a bug report.")
    ] = False,
    fix: Annotated[bool, typer.Option("--fix", help="Show a repair, ask, and apply it.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take the last repair back.")] = False,
    verify: Annotated[
        bool, typer.Option("--verify/--no-verify", help="Run the workload after a repair.")
    ] = True,
    yes: flags.Yes = False,
    as_json: AsJson = False,
) -> int:
    """Find what is wrong with an environment, whoever built it."""
    from tfenv.cli.finding_text import diagnosis_lines
    from tfenv.cli.progress import shown_progress
    from tfenv.operations import doctoring

    if fix + undo + report > 1:
        raise BadInput("usage", "Give only one of --fix, --undo and --report.")
    if undo:
        steps = doctoring.undo_repair(target)
        show({"ok": True, "undone": steps}, field("Took back", *steps), as_json)
        return 0
    with shown_progress() as progress:

        def consent(steps: list[str]) -> bool:
            if yes or not can_ask():
                return yes
            progress.pause()
            print("\n".join(field("Repair", *steps)), file=sys.stderr)
            return typer.confirm("Apply it? `tfenv doctor --undo` takes it back", err=True)

        if fix:
            diagnosis = doctoring.repair_environment(target, options, consent, verify, progress)
        else:
            diagnosis = doctoring.diagnose_environment(
                target, with_import=with_import, progress=progress
            )
    if report:
        from tfenv.diagnose.report import bug_report

        text = bug_report(diagnosis.patient, diagnosis.findings)
        show({"ok": diagnosis.ok, "report": text}, text.splitlines(), as_json)
    else:
        show(diagnosis.to_json(), diagnosis_lines(diagnosis, target), as_json)
    return 0 if diagnosis.ok else 1
