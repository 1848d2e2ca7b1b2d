"""The result of an examination, with the command that deals with each finding."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfenv.base.values import shell_word, text_or_none
from tfenv.doctor.repairable import can_repair
from tfenv.doctor.subject import CheckResult, Repair, Subject
from tfenv.faults.catalogue import Finding
from tfenv.verify.report import Report

_BY_HOOK = "Add the small start-up wheel that makes TensorFlow use the environment's own files."


@dataclass(frozen=True, slots=True, kw_only=True)
class Diagnosis:
    """After a repair, ``fixed`` is what went away, and ``findings`` what is left."""

    subject: Subject
    findings: list[Finding]
    steps: list[str] | None = None
    applied: bool = False
    fixed: list[Finding] | None = None
    report: Report | None = None

    # The name under which the first release gave it.
    patient = property(lambda self: self.subject)

    @property
    def ok(self) -> bool:
        has_passed = self.report is None or self.report.ok
        return has_passed and not any(finding.is_problem for finding in self.findings)

    def to_json(self) -> dict[str, Any]:
        content = {
            "ok": self.ok,
            "python": str(self.subject.python),
            "prefix": str(self.subject.prefix),
            "tensorflow": text_or_none(self.subject.tensorflow),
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


def doctor_command(target: str | Path | None) -> str:
    return f"tfenv doctor {shell_word(str(target))}" if target else "tfenv doctor"


def advise(found: list[CheckResult], subject: Subject, target: str | Path | None) -> list[Finding]:
    """Gives each finding the command that repairs it here, or else replaces the environment."""
    advised = []
    for finding, repair in found:
        advice, command = finding.advice, finding.command
        if not finding.is_problem:
            advice, command = None, None
        elif can_repair(subject, repair):
            advice = _BY_HOOK if repair == Repair(startup=True) else advice
            command = f"{doctor_command(target)} --fix"
        elif command and (repair or command == "tfenv doctor --fix"):
            why = "It cannot be repaired in place."
            if subject.is_system:
                why = "tfenv never changes a system Python."
            advice, command = f"{advice} {why}", replacement_command(subject)
        elif command == "tfenv doctor --undo":
            command = f"{doctor_command(target)} --undo"
        elif command == "tfenv doctor":
            command = None
        advised.append(finding._replace(advice=advice, command=command))
    return advised


def replacement_command(subject: Subject) -> str:
    start = subject.create_command
    if subject.name_here:
        return f"{start} --rebuild"
    if subject.is_system:
        return start + (f" --tf {subject.release.line}" if subject.release else "")
    return start + (f" --tf {subject.tensorflow}" if subject.builds[1:] and subject.release else "")
