"""Examining an environment, and repairing it or undoing that."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tfenv.diagnose.examination import examine
from tfenv.diagnose.libraries import is_meant_for_cpu
from tfenv.diagnose.patient import Diagnosed, Patient, Repair, admit
from tfenv.errors import BadInput, Hint, NoSolution
from tfenv.findings.catalogue import Finding
from tfenv.install.prefix import prefix_of, read_record, write_record
from tfenv.operations.planning import inputs_at
from tfenv.operations.verifying import find_python, verify_python
from tfenv.progress import SILENT, Progress
from tfenv.repair.journal import Journal
from tfenv.repair.possible import can_repair
from tfenv.request.gather import Inputs
from tfenv.request.options import Options, shell_word
from tfenv.values import VERIFY_TIMEOUT, text_or_none
from tfenv.verify.report import Report

# Shown the steps, and says whether to take them.
Consent = Callable[[list[str]], bool]
_BY_HOOK = "Add the small start-up wheel that makes TensorFlow use the environment's own files."


@dataclass(frozen=True, slots=True, kw_only=True)
class Diagnosis:
    """After a repair, ``fixed`` is what went away, and ``findings`` what is left."""

    patient: Patient
    findings: list[Finding]
    steps: list[str] | None = None
    applied: bool = False
    fixed: list[Finding] | None = None
    report: Report | None = None

    @property
    def ok(self) -> bool:
        has_passed = self.report is None or self.report.ok
        return has_passed and not any(finding.is_problem for finding in self.findings)

    def to_json(self) -> dict[str, Any]:
        content = {
            "ok": self.ok,
            "python": str(self.patient.python),
            "prefix": str(self.patient.prefix),
            "tensorflow": text_or_none(self.patient.tensorflow),
            "findings": [finding.to_json() for finding in self.findings],
        }
        if self.steps is None:
            return content
        return {
            **content,
            "steps": self.steps,
            "applied": self.applied,
            "fixed": [finding.to_json() for finding in self.fixed or ()],
            "verify": self.report.to_json() if self.report else None,
        }


def diagnose_environment(
    target: str | Path | None = None,
    root: Path | str = ".",
    *,
    with_import: bool = True,
    progress: Progress = SILENT,
) -> Diagnosis:
    """Examine an environment: a name, a prefix or a Python executable. Nothing is changed."""
    patient = _admitted(target, inputs_at(root))
    found = examine(patient, with_import, progress)
    return Diagnosis(patient=patient, findings=_advised(found, patient, target))


def repair_environment(
    target: str | None, options: Options, consent: Consent, verify: bool, progress: Progress
) -> Diagnosis:
    from tfenv.operations.locking import engines_for
    from tfenv.repair.applying import apply_treatment
    from tfenv.repair.planning import plan_treatment

    inputs = inputs_at(".", options)
    patient = _admitted(target, inputs)
    found = examine(patient, False, progress)
    if not any(each.finding.is_problem and can_repair(patient, each.repair) for each in found):
        findings = _advised(examine(patient, True, progress), patient, target)
        return Diagnosis(patient=patient, findings=findings, steps=[])
    before, engines = _advised(found, patient, target), engines_for(options, inputs, progress)
    with _exclusively(patient.prefix):
        try:
            treatment = plan_treatment(patient, found, engines)
        except NoSolution as error:
            message = f"There is no repair in place. {error.message}"
            hint = Hint("Replace the environment", _replacement(patient))
            raise NoSolution("no-repair", message, [hint]) from None
        if not treatment.steps or not consent(treatment.steps):
            return Diagnosis(patient=patient, findings=before, steps=treatment.steps)
        apply_treatment(treatment, patient, engines, progress)
    _forget_verdict(patient.prefix)
    patient = _admitted(target, inputs)
    after = _advised(examine(patient, False, progress), patient, target)
    left = {finding.message for finding in after}
    return Diagnosis(
        patient=patient,
        findings=after,
        steps=treatment.steps,
        applied=True,
        fixed=[finding for finding in before if finding.is_problem and finding.message not in left],
        report=_verified(patient, inputs, progress) if verify else None,
    )


def undo_repair(target: str | None) -> list[str]:
    """Returns the steps that were taken back."""
    prefix = prefix_of(_python(target, inputs_at(".")))
    if not (journal := Journal.last(prefix)):
        raise BadInput("nothing-to-undo", f"No repair of {prefix} is on record.")
    if changed := journal.changed_since():
        message = f"Packages have changed since the repair ({', '.join(changed[:6])})."
        hint = "Undoing it now could mix their files. Take those changes back first."
        raise BadInput("changed-since", message, [hint])
    with _exclusively(prefix):
        steps = journal.steps
        journal.undo()
    _forget_verdict(prefix)
    return steps


def _verified(patient: Patient, inputs: Inputs, progress: Progress) -> Report:
    on_cpu = patient.is_cuda_build and is_meant_for_cpu(patient)
    return verify_python(patient.python, inputs, VERIFY_TIMEOUT, progress, cpu=on_cpu)


def _admitted(target: str | Path | None, inputs: Inputs) -> Patient:
    from tfenv.verify.runner import with_ignored_gpus

    python = _python(target, inputs)
    record = read_record(prefix_of(python))
    machine = with_ignored_gpus(inputs.local, (record and record.ignored_gpus) or ())
    return admit(python, os.environ, machine, inputs.matrix)


def _python(target: str | Path | None, inputs: Inputs) -> Path:
    """With no environment active and none in the project, the Python on the PATH."""
    try:
        return find_python(None if target is None else str(target), inputs.project)
    except BadInput:
        if target is not None or inputs.project.names():
            raise
    return find_python("python" if sys.platform == "win32" else "python3", inputs.project)


def _advised(found: list[Diagnosed], patient: Patient, target: str | Path | None) -> list[Finding]:
    """Each with the command that repairs it here, or else replaces the environment."""
    fix = " ".join(["tfenv doctor", *([shell_word(str(target))] if target else []), "--fix"])
    advised = []
    for finding, repair in found:
        command = finding.command
        if not finding.is_problem:
            finding = finding._replace(advice=None, command=None)
        elif can_repair(patient, repair):
            advice = _BY_HOOK if repair == Repair(startup=True) else finding.advice
            finding = finding._replace(advice=advice, command=fix)
        elif command and (repair or command == "tfenv doctor --fix"):
            why = (
                "tfenv never changes a system Python."
                if patient.is_system
                else "It cannot be repaired in place."
            )
            finding = finding._replace(
                advice=f"{finding.advice} {why}", command=_replacement(patient)
            )
        elif command == "tfenv doctor":
            finding = finding._replace(command=None)
        advised.append(finding)
    return advised


def _replacement(patient: Patient) -> str:
    if patient.record and Path(patient.record.project) == Path.cwd().resolve():
        return f"tfenv create {patient.record.name} --rebuild"
    if patient.is_system:
        return "tfenv create" + (f" --tf {patient.release.line}" if patient.release else "")
    flag = f" --tf {patient.tensorflow}" if patient.builds[1:] and patient.release else ""
    return f"tfenv create --from {shell_word(str(patient.prefix))}{flag}"


@contextmanager
def _exclusively(prefix: Path) -> Iterator[None]:
    from zlib import crc32

    from filelock import FileLock

    from tfenv.userfolders import cache_folder

    if not os.access(prefix, os.W_OK):
        raise BadInput("read-only", f"{prefix} is not yours to change.", ["Ask its owner."])
    with FileLock(cache_folder() / "locks" / f"{crc32(os.fsencode(prefix)):08x}.lock"):
        yield


def _forget_verdict(prefix: Path) -> None:
    if record := read_record(prefix):
        write_record(prefix, replace(record, report=None))
