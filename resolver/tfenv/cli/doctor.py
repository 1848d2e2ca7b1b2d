"""The flags and the text of tfenv doctor."""

import sys
from collections.abc import Iterator

import typer

from tfenv.base.errors import BadInput
from tfenv.cli.explain import finding_lines
from tfenv.cli.flags import AS_JSON, DOWNLOADS, TARGET, YES, command, flag, project_here
from tfenv.cli.output import can_ask, command_field, field, show, styled
from tfenv.cli.progress import shown_progress
from tfenv.cli.verify import report_lines
from tfenv.commands.context import Context
from tfenv.commands.doctor import diagnose_environment, repair_environment, undo_repair
from tfenv.doctor.bug_report import bug_report
from tfenv.doctor.diagnosis import Diagnosis, doctor_command
from tfenv.request.options import Options


@command(*DOWNLOADS)
def main(
    options: Options,
    target: str | None = TARGET,
    with_import: bool = flag("--import/--no-import", "Also import TensorFlow (slow).", True),
    report: bool = flag("--report", "Print Markdown for a bug report."),
    fix: bool = flag("--fix", "Show a repair, ask, and apply it."),
    undo: bool = flag("--undo", "Undo the last repair."),
    verify: bool = flag("--verify/--no-verify", "Run the workload after a repair.", True),
    yes: bool = YES,
    as_json: bool = AS_JSON,
) -> int:
    """Find what is wrong with an environment, whoever built it.

    tfenv doctor ~/miniconda3/envs/tf --fix
    """
    if fix + undo + report > 1:
        raise BadInput("usage", "Give only one of --fix, --undo and --report.")
    if undo:
        steps = undo_repair(Context(root=project_here()), target)
        show({"ok": True, "undone": steps}, field("Undone", *steps), as_json)
        return 0
    with shown_progress() as progress:

        def consent(steps: list[str]) -> bool:
            if yes or not can_ask():
                return yes
            progress.pause()
            print("\n".join(field("Repair", *steps)), file=sys.stderr)
            return typer.confirm("Apply it? `tfenv doctor --undo` can undo it", err=True)

        if fix:
            diagnosis = repair_environment(
                Context(options, project_here(), progress), target, consent, verify
            )
        else:
            diagnosis = diagnose_environment(
                target, project_here(), with_import=with_import, progress=progress
            )
    if report:
        text = bug_report(diagnosis.subject, diagnosis.findings)
        show({"ok": diagnosis.ok, "report": text}, text.splitlines(), as_json)
    else:
        show(diagnosis.to_json(), _diagnosis_lines(diagnosis, target), as_json)
    return 0 if diagnosis.ok else 1


def _diagnosis_lines(diagnosis: Diagnosis, target: str | None) -> Iterator[str]:
    subject = diagnosis.subject
    about = f"TensorFlow {subject.tensorflow}" if subject.tensorflow else "No TensorFlow"
    yield styled(f"{about}, Python {subject.version}", "bold")
    yield from ("", *field("Python", str(subject.python)))
    yield from (*field("Machine", subject.machine.summary()), "")
    doctor = doctor_command(target)
    if diagnosis.applied:
        yield from field("Fixed", *(finding.message for finding in diagnosis.fixed or ()))
        yield from field("Changed", *diagnosis.steps or ())
        yield from (command_field("To undo", f"{doctor} --undo"), "")
    yield from finding_lines(diagnosis.findings)
    if diagnosis.report:
        yield from ("", *report_lines(diagnosis.report))
    elif diagnosis.steps and not diagnosis.applied:
        yield from ("", *field("Repair", *diagnosis.steps))
        yield command_field("To apply it", f"{doctor} --fix --yes")
    elif diagnosis.ok:
        yield from ("", "Nothing is wrong that tfenv can see. `tfenv verify` runs a workload.")
    elif diagnosis.steps == []:
        yield from ("", "Nothing was changed, since none of this can be repaired in place.")
