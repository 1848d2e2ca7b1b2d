"""The result of a command that builds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfenv.commands.trial import Trial
from tfenv.install.kernel import Kernel
from tfenv.install.local_changes import LocalChanges
from tfenv.lock.locked import Locked
from tfenv.lock.lockfile import Section
from tfenv.prefix.prefix import Prefix
from tfenv.verify.project_check import ProjectCheck
from tfenv.verify.report import Report


@dataclass(frozen=True, slots=True, kw_only=True)
class Created:
    """``switched`` is False where a failing build was not put in place of one that passed.

    ``changes`` were made by hand, and are still there. ``left_behind`` are in the replaced build.
    ``project_check`` tells whether the build has the names that the code under --from uses.
    ``trial`` tells how the command of --try ran.
    """

    locked: Locked
    prefix: Path
    built: bool
    engine: str | None
    switched: bool
    report: Report | None
    kernel: Kernel | None = None
    changes: LocalChanges | None = None
    left_behind: LocalChanges | None = None
    project_check: ProjectCheck | None = None
    trial: Trial | None = None

    @property
    def section(self) -> Section:
        return self.locked.section()

    @property
    def ok(self) -> bool:
        if self.trial and not self.trial.kept.passed:
            return False
        return (self.report is None or self.report.ok) and not (self.kernel and self.kernel.fault)

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "name": self.locked.request.name,
            "prefix": str(self.prefix),
            "python": str(Prefix(self.prefix).python),
            "built": self.built,
            "engine": self.engine,
            "switched": self.switched,
            "plan": self.locked.plan_json(),
            "verify": self.report.to_json() if self.report else None,
            "kernel": self.kernel._asdict() if self.kernel else None,
            "changed_by_hand": self.changes.to_json() if self.changes else None,
            "left_behind": self.left_behind.to_json() if self.left_behind else None,
            "project_check": self.project_check.to_json() if self.project_check else None,
            "try": self.trial.to_json() if self.trial else None,
        }
