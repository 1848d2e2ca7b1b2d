"""Building a lock, and then others for as long as they have more of what the project uses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from tfenv.base.errors import TfenvError
from tfenv.commands.context import Context
from tfenv.commands.other_candidates import CandidateFinder
from tfenv.engines.uv import Uv
from tfenv.install.installer import Installer
from tfenv.lock.locked import Locked
from tfenv.prefix.prefix import Prefix
from tfenv.request.spec import Request
from tfenv.verify.project_check import ProjectCheck, ProjectChecker

_MOST_FURTHER_BUILDS = 3


class Build(NamedTuple):
    locked: Locked
    installer: Installer
    prefix: Prefix
    check: ProjectCheck | None


class BuildSearch:
    """``lock_again`` locks the context's request. Without it, there is only the first build."""

    def __init__(
        self,
        context: Context,
        installer_for: Callable[[Locked], Installer],
        lock_again: Callable[[], Locked] | None,
        uv: Uv,
    ) -> None:
        self._context, self._installer_for = context, installer_for
        self.lock_again, self._uv = lock_again, uv

    @contextmanager
    def best_build(self, first: Locked, rebuild: bool, checks: bool) -> Iterator[Build]:
        """The environment in use stays as it is, unless the caller switches to this one."""
        with self.built(first, rebuild, checks) as best:
            if not (request := self._amended(best) if best.installer.has_built else None):
                yield best
                return
        for _ in range(_MOST_FURTHER_BUILDS):
            if not (request and (better := self._tried(request, best))):
                break
            best, request = better
        self._context.request = best.locked.request
        with self.built(best.locked, rebuild=False, checks=False) as again:
            again.installer.has_built |= best.installer.has_built
            yield again._replace(check=best.check)

    def _tried(self, request: Request, best: Build) -> tuple[Build, Request | None] | None:
        """Its build and what to try next, if it lacks less, or as much and something else."""
        assert self.lock_again is not None and best.check is not None
        self._context.request = request
        try:
            with self.built(self.lock_again(), rebuild=False, checks=True) as build:
                assert build.check is not None
                before, after = best.check.in_main_code, build.check.in_main_code
                if len(after) < len(before) or (len(after) == len(before) and after != before):
                    return build, self._amended(build)
                why = "It has no more of the names"
        except TfenvError as error:
            why = error.message.splitlines()[0].rstrip(".")
        self._context.progress.remark(f"{why}, so the build before it is kept.")
        return None

    @contextmanager
    def built(self, locked: Locked, rebuild: bool, checks: bool) -> Iterator[Build]:
        with self._installer_for(locked) as installer:
            prefix, report, check = installer.provide(rebuild), locked.request.import_report, None
            if checks and report and (lookups := report.lookups()):
                self._context.progress.step("Looking for the names that the project's code uses")
                check = self._checker(locked, prefix).check(lookups)
            # That is for verify to explain. Some GPU builds import only beside a driver.
            if check and any(each.name == "tensorflow" for each in check.missing):
                check = None
            yield Build(locked, installer, prefix, check)

    def _checker(self, locked: Locked, prefix: Prefix) -> ProjectChecker:
        report = locked.request.import_report
        return ProjectChecker(
            prefix, locked.request.project.root, report.variables if report else {}
        )

    def _amended(self, build: Build) -> Request | None:
        locked, installer, prefix, check = build
        report = locked.request.import_report
        if not (self.lock_again and report and check and check.in_main_code) or installer.changes:
            return None
        about = self._checker(locked, prefix), self._uv, self._context.progress
        return CandidateFinder(locked, prefix, *about).amended(check.in_main_code, report.lookups())
