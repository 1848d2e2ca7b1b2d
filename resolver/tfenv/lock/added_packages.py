"""Finding out what the added packages ask of TensorFlow and Python, and planning again with it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from packaging.version import Version

from tfenv.base.errors import NoSolution, OperationFailed
from tfenv.base.progress import Progress
from tfenv.base.requirements import Dependency, from_index
from tfenv.base.values import either
from tfenv.engines.uv import Uv
from tfenv.engines.uv_resolver import Conflict, Surveyed
from tfenv.engines.wheel_target import WheelTarget
from tfenv.lock.build_failures import failed_builds, pythons_that_may_build
from tfenv.lock.resolve_wheels import TENSORFLOW_NAMES, WheelResolver
from tfenv.solve.model import ResolverFacts
from tfenv.solve.plan import Plan
from tfenv.solve.ranking import USUAL_GLIBC
from tfenv.solve.solver import solve


class Fitter:
    """Works on one platform's plan, whatever the other platforms need."""

    def __init__(self, plan: Plan, uv: Uv, progress: Progress) -> None:
        self._plan, self._uv, self._progress = plan, uv, progress

    def fit(self) -> ResolverFacts:
        self._progress.step("Asking what the added packages require")
        self._adopt(self._facts._replace(surveyed=True))
        try:
            survey = self._resolver().survey(may_build=False)
        except Conflict:
            survey = self._survey_on_a_python_with_wheels()
        self._follow(survey)
        self._step_aside()
        return self._facts

    @property
    def _facts(self) -> ResolverFacts:
        return self._plan.target.facts

    def _resolver(self, plan: Plan | None = None) -> WheelResolver:
        return WheelResolver(plan or self._plan, None, self._uv, trial=True)

    def _replan(self, facts: ResolverFacts) -> Plan:
        request, target = self._plan.request, self._plan.target
        alone = replace(request, machines=request.machines_on(target.platform))
        return solve(target.matrix, alone, {target.platform: facts})

    def _adopt(self, facts: ResolverFacts) -> bool:
        with suppress(NoSolution):
            self._plan = self._replan(facts)
        return self._facts == facts

    def _survey_on_a_python_with_wheels(self) -> Surveyed:
        self._adopt(self._facts._replace(wheel_pythons=self._wheel_pythons()))
        return self._survey_with_archives()

    def _survey_with_archives(self) -> Surveyed:
        """Nothing where it fails, since resolving it properly will tell the cause."""
        resolver = self._resolver()
        try:
            survey = resolver.survey(may_build=True)
        except Conflict:
            return {}
        except OperationFailed as failure:
            return self._survey_with_archives() if self._takes_other_python(failure) else {}
        self._keep_archives(resolver.from_source)
        return survey

    def _takes_other_python(self, failure: OperationFailed) -> bool:
        """Whether the plan has moved to one on which the archive may build."""
        if not (pythons := pythons_that_may_build(failure, self._plan.target.matrix)):
            return False
        before = self._plan
        known = (*self._facts.build_pythons, (min(failed_builds(failure)), pythons))
        self._adopt(self._facts._replace(build_pythons=known))
        python = self._plan.candidate.python
        if python != before.candidate.python and all(python in each for _, each in known):
            return True
        self._plan = before
        return False

    def _keep_archives(self, names: Sequence[str]) -> None:
        """Each took a resolution or two to find, which later ones are spared."""
        if self._plan.age and names:
            self._adopt(self._facts._replace(archives=tuple(dict.fromkeys(names))))

    def _wheel_pythons(self) -> tuple[tuple[Dependency, tuple[Version, ...]], ...]:
        """For each pin whose versions have wheels for only some Pythons."""
        plan, matrix = self._plan, self._plan.target.matrix
        platform, spec = plan.target.platform, plan.request.spec
        glibc = USUAL_GLIBC if platform.has_glibc else None
        tags = {
            python: WheelTarget(platform, str(python), glibc).tag_ranks().keys()
            for python in matrix.usable_pythons
        }
        on_index = [need for need in plan.needs if from_index(need.text) and ";" not in need.text]
        pins = [n for n in on_index if spec.is_firm(n) and (spec.as_of or {*"=<~"} & {*n.text})]
        listings = self._uv.listings.of(need.name for need in pins)

        def pythons_of(need: Dependency) -> tuple[Version, ...]:
            parsed = from_index(need.text)
            in_time = (v for v in listings[need.name] if (v.day or "") <= (spec.as_of or "9999"))
            fitting = [each for each in in_time if parsed and each.version in parsed.specifier]
            found = [p for p in tags if any(each.has_wheel(tags[p]) for each in fitting)]
            return tuple(found) if len(found) < len(tags) else ()

        return tuple((need, pythons) for need in pins if (pythons := pythons_of(need)))

    def _follow(self, survey: Surveyed) -> None:
        matrix, spec = self._plan.target.matrix, self._plan.request.spec
        frameworks = {row.package for row in matrix.frameworks if not row.extras}
        direct, own = {need.name for need in spec.needs}, {*TENSORFLOW_NAMES, *matrix.companions}
        implied = [
            Dependency(f"{name}<={version}", f"required by {either(askers[:3], 'and')}")
            for name, (version, parents) in survey.items()
            if name in {*frameworks, *matrix.companions, "numpy"} - direct and "+" not in version
            if (askers := [parent for parent in parents if parent not in own])
        ]
        if not self._adopt(self._facts._replace(implied=tuple(implied))):
            # Two sets of NVIDIA's wheels would overwrite each other, so this one must hold.
            binding = tuple(need for need in implied if need.name in frameworks)
            self._plan = self._replan(self._facts._replace(implied=binding))
        for name in (name for name in TENSORFLOW_NAMES if name in survey):
            version = Version(survey[name][0])
            parents = [parent for parent in survey[name][1] if parent not in own]
            is_older = version < self._plan.candidate.release.version
            if parents and is_older and not self._facts.release:
                reason = f"{either(parents[:3], 'and')} requires {name} {version} or older."
                self._adopt(self._facts._replace(ceiling=(version, reason)))

    def _step_aside(self) -> None:
        """Tries the next lines if the packages conflict with this one. If none fits, it stays."""
        plan, tried = self._plan, list[Version]()
        if plan.target.tf1:
            return
        spec, releases = plan.request.spec, plan.target.matrix.releases
        lines = {
            release.line for release in releases.values() if spec.allows_release(release.version)
        }
        if not spec.preferred_tensorflow:
            lines = {line for line in lines if line <= plan.candidate.release.line}
        while len(lines) > 1:
            resolver = self._resolver(plan)
            try:
                resolver.resolve()
            except OperationFailed:
                return
            except NoSolution as conflict:
                if not _concerns_tensorflow(conflict):
                    return
            else:
                self._plan = plan
                self._keep_archives(resolver.from_source)
                return
            tried.append(plan.candidate.release.line)
            try:
                plan = self._replan(self._facts._replace(conflicting=tuple(tried), release=None))
            except NoSolution:
                return
            if plan.candidate.release.line not in lines:
                return


def _concerns_tensorflow(conflict: NoSolution) -> bool:
    return "tensorflow" in conflict.message.lower() or "Python" in conflict.message
