"""create --try: running the user's command, and building again with what cures its error."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from packaging.version import Version

from tfenv.base.errors import BadInput, TfenvError
from tfenv.base.tee import Tee
from tfenv.commands.build_search import Build, BuildSearch
from tfenv.commands.context import Context
from tfenv.commands.explained_run import explain_run
from tfenv.commands.run import launch_in
from tfenv.commands.trial import Attempt, Trial
from tfenv.commands.trial_gaps import release_for_failing_files
from tfenv.faults.catalogue import Finding
from tfenv.faults.explain import Explanation
from tfenv.faults.remedies.experiments import experiments
from tfenv.lock.locked import Locked
from tfenv.matrix.tf1 import load_tf1_layer
from tfenv.request.changed_options import options_with
from tfenv.request.spec import Request

_MOST_CHANGES = 4


class TrialSearch:
    """``output`` gets all that the command prints. Without a command, nothing is run."""

    def __init__(
        self, context: Context, search: BuildSearch, command: str | None, output: IO[bytes] | None
    ) -> None:
        self._context, self._search = context, search
        self._command, self._output = command or "", output
        self._attempts: list[Attempt] = []
        self._refused: list[str] = []
        self._considered: set[str] = set()
        self._open_build = ExitStack()
        self._last_built: Locked | None = None

    @contextmanager
    def best_build(
        self, first: Locked, rebuild: bool, checks: bool
    ) -> Iterator[tuple[Build, Trial | None]]:
        """The build in which the command passed, or else the one in which it came furthest."""
        with self._open_build:
            build = self._open_build.enter_context(self._search.best_build(first, rebuild, checks))
            if not self._command:
                yield build, None
                return
            best, kept = self._best_from(build, checks)
            self._context.request = best.locked.request
            if best.locked is not (self._last_built or build.locked):
                best = self._instead(best.locked, checks=False)._replace(check=best.check)
            best.installer.has_built |= build.installer.has_built
            yield best, Trial(self._command, (*self._attempts,), kept, (*self._refused,))

    def _best_from(self, first: Build, checks: bool) -> tuple[Build, Attempt]:
        """Goes on from each new error, even an earlier one, since that may have a cure too."""
        latest, locked = self._attempt(first, ()), first.locked
        best = first, latest
        if self._search.lock_again is None or first.installer.changes:
            return best
        while len(self._attempts) <= _MOST_CHANGES and (cure := self._next_cure(latest, locked)):
            cures = (*latest.cures, cure)
            try:
                build = self._instead(self._locked_with(cures, first.locked.request), checks)
            except TfenvError as error:
                self._refused.append(f"{cure.change}: {error.message.splitlines()[0]}")
                continue
            attempt = self._attempt(build, cures)
            if attempt.passed or attempt.error != latest.error:
                latest, locked = attempt, build.locked
            if attempt.passed or _is_further(attempt, best[1]):
                best = build, attempt
        return best

    def _instead(self, locked: Locked, checks: bool) -> Build:
        """Gives up the build that is open, and makes this one."""
        self._open_build.close()
        self._last_built = locked
        return self._open_build.enter_context(self._search.built(locked, False, checks))

    def _attempt(self, build: Build, cures: tuple[Finding, ...]) -> Attempt:
        context = self._context
        context.progress.step(f"Running {self._command}")
        context.progress.pause()
        shell = ["cmd"] if sys.platform == "win32" else ["sh", "-c", self._command]
        launch, env = launch_in(build.prefix, context, shell)
        # cmd reads quotes by rules of its own, so it gets the line as it was typed.
        command = self._command if sys.platform == "win32" else launch
        with Tee(command, env, self._output, self._output, context.project.root) as tee:
            tee.wait()
        self._attempts.append(Attempt(explain_run(tee, env, build.prefix, context), cures))
        return self._attempts[-1]

    def _next_cure(self, attempt: Attempt, locked: Locked) -> Finding | None:
        if not (found := attempt.run.explanation):
            return None
        guesses = experiments(found, self._context.matrix)
        for finding in (*found.findings, *self._of_gaps(found, locked), *guesses):
            if finding.change and str(finding.change) not in self._considered:
                self._considered.add(str(finding.change))
                return finding
        return None

    def _of_gaps(self, found: Explanation, locked: Locked) -> Iterator[Finding]:
        report, section = locked.request.import_report, locked.section()
        if found.verdict != "unrecognised" or not report:
            return
        matrix, built = self._context.matrix, Version(section.tensorflow)
        if section.tf1_layer:
            built = load_tf1_layer(matrix.folder).version
        if finding := release_for_failing_files(found.frames, report, built, matrix):
            yield finding

    def _locked_with(self, cures: tuple[Finding, ...], start: Request) -> Locked:
        assert self._search.lock_again is not None
        context, refusals = self._context, []
        context.progress.remark(f"{cures[-1].message} Trying {cures[-1].change}.")
        for options in options_with([each.change for each in cures], context.options, start.spec):
            try:
                context.request = context.builder.build(options, start)
                return self._search.lock_again()
            except TfenvError as error:
                refusals.append(error)
        raise next(iter(refusals), BadInput("bad-flag", "Your flags ask for another version."))


def _is_further(attempt: Attempt, best: Attempt) -> bool:
    """An error of the program itself, at the same line, comes after the one that was cured."""
    is_cured = attempt.has_own_error and not best.has_own_error
    return attempt.reached > best.reached or (is_cured and attempt.reached == best.reached)
