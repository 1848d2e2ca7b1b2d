"""tfenv doctor: examine an environment, repair it, or undo the repair."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from tfenv.base.errors import BadInput, Hint, NoSolution
from tfenv.base.progress import SILENT, Progress
from tfenv.base.values import VERIFY_TIMEOUT
from tfenv.commands.context import Context
from tfenv.commands.verify import verify_prefix
from tfenv.doctor.diagnosis import Diagnosis, advise, replacement_command
from tfenv.doctor.examine import examine
from tfenv.doctor.library_checks import is_meant_for_cpu
from tfenv.doctor.repairable import can_repair
from tfenv.doctor.subject import Subject
from tfenv.doctor.tf1_checks import check_code
from tfenv.install.lookup import find_prefix
from tfenv.prefix.prefix import Prefix


def diagnose_environment(
    target: str | Path | None = None,
    root: Path | str = ".",
    *,
    with_import: bool = True,
    progress: Progress = SILENT,
) -> Diagnosis:
    """Examine an environment: a name, a prefix or a Python executable. Nothing is changed."""
    subject = subject_for(target, Context(root=root))
    found = [*examine(subject, with_import, progress), *check_code(subject, Path(root).resolve())]
    return Diagnosis(subject=subject, findings=advise(found, subject, target))


def repair_environment(
    context: Context, target: str | None, consent: Callable[[list[str]], bool], verify: bool
) -> Diagnosis:
    """``consent`` is shown the steps, and says whether to take them."""
    from tfenv.doctor.repair import apply_repair, exclusively, undo_interrupted_repair
    from tfenv.doctor.repair_plan import plan_repair

    undo_interrupted_repair(_prefix(target, context), context.progress)
    subject, progress = subject_for(target, context), context.progress
    found = examine(subject, False, progress)
    if not any(each.finding.is_problem and can_repair(subject, each.repair) for each in found):
        findings = advise(examine(subject, True, progress), subject, target)
        return Diagnosis(subject=subject, findings=findings, steps=[])
    before, engines = advise(found, subject, target), context.engines()
    with exclusively(subject.prefix):
        try:
            plan = plan_repair(subject, found, engines)
        except NoSolution as error:
            message = f"There is no repair in place. {error.message}"
            hint = Hint("Replace the environment", replacement_command(subject))
            raise NoSolution("no-repair", message, [hint]) from None
        if not plan.steps or not consent(plan.steps):
            return Diagnosis(subject=subject, findings=before, steps=plan.steps)
        apply_repair(plan, subject, engines, progress)
    subject = subject_for(target, context)
    after = advise(examine(subject, False, progress), subject, target)
    left = {finding.message for finding in after}
    on_cpu = subject.is_cuda_build and is_meant_for_cpu(subject)
    return Diagnosis(
        subject=subject,
        findings=after,
        steps=plan.steps,
        applied=True,
        fixed=[finding for finding in before if finding.is_problem and finding.message not in left],
        report=verify_prefix(subject.prefix, context, VERIFY_TIMEOUT, on_cpu) if verify else None,
    )


def undo_repair(context: Context, target: str | None) -> list[str]:
    from tfenv.doctor.repair import undo_last_repair

    return undo_last_repair(_prefix(target, context))


def subject_for(target: str | Path | None, context: Context) -> Subject:
    prefix = _prefix(target, context)
    machine = context.machines.local.ignoring(prefix.ignored_gpus)
    return Subject(prefix.python, os.environ, machine, context.matrix)


def _prefix(target: str | Path | None, context: Context) -> Prefix:
    """With no environment active and none in the project, that of the Python on the PATH."""
    try:
        return find_prefix(target, context.project)
    except BadInput:
        if target is not None or context.project.names():
            raise
    return find_prefix("python" if sys.platform == "win32" else "python3", context.project)
