"""Finding out what the added packages ask of TensorFlow and Python, and planning again with it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from tfenv.base.errors import NoSolution, OperationFailed
from tfenv.base.progress import Progress
from tfenv.base.requirements import Dependency, from_index
from tfenv.base.values import either
from tfenv.engines.uv import Uv
from tfenv.engines.uv_resolver import Conflict, Surveyed
from tfenv.engines.wheel_target import WheelTarget
from tfenv.lock.resolve_wheels import TENSORFLOW_NAMES, WheelResolver
from tfenv.solve.model import ResolverFacts
from tfenv.solve.plan import Plan
from tfenv.solve.ranking import USUAL_GLIBC
from tfenv.solve.solver import solve
from tfenv.sources.index import list_files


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
        self._step_back()
        return self._facts

    @property
    def _facts(self) -> ResolverFacts:
        return self._plan.target.facts

    def _resolver(self, plan: Plan | None = None) -> WheelResolver:
        return WheelResolver(plan or self._plan, None, self._uv)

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
        try:
            return self._resolver().survey(may_build=True)
        except Conflict:
            return {}

    def _wheel_pythons(self) -> tuple[tuple[Dependency, tuple[Version, ...]], ...]:
        """For each pin whose versions have wheels for only some Pythons."""
        plan, index, matrix = self._plan, self._uv.index_url(), self._plan.target.matrix
        platform, spec = plan.target.platform, plan.request.spec
        glibc = USUAL_GLIBC if platform.has_glibc else None
        tags = {
            python: WheelTarget(platform, str(python), glibc).tag_ranks().keys()
            for python in matrix.usable_pythons
        }

        def pythons_of(need: Dependency) -> tuple[Version, ...]:
            parsed, found = from_index(need.text), set[Version]()
            # The index may not be the one that holds it.
            with suppress(OperationFailed):
                for file in list_files(web, index, need.name):
                    with suppress(InvalidWheelFilename):
                        _, version, _, own = parse_wheel_filename(file.name)
                        is_in_time = (file.uploaded or "")[:10] <= (spec.as_of or "9999")
                        if parsed and is_in_time and version in parsed.specifier:
                            found.update(p for p in tags if not own.isdisjoint(tags[p]))
            return tuple(sorted(found)) if len(found) < len(tags) else ()

        on_index = [need for need in plan.needs if from_index(need.text) and ";" not in need.text]
        pins = [n for n in on_index if spec.is_firm(n) and (spec.as_of or {*"=<~"} & {*n.text})]
        with self._uv.web() as web, ThreadPoolExecutor(8) as pool:
            pairs = zip(pins, pool.map(pythons_of, pins), strict=True)
            return tuple((need, pythons) for need, pythons in pairs if pythons)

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

    def _step_back(self) -> None:
        """Tries older lines where the packages conflict with this one. If none fits, it stays."""
        plan, releases = self._plan, self._plan.target.matrix.releases
        reason = f"The added packages conflict with TensorFlow {plan.candidate.release.line}."
        while True:
            older = [v for v, r in releases.items() if r.line < plan.candidate.release.line]
            has_choice = any(map(plan.request.spec.allows_release, older))
            if plan is self._plan and not has_choice:
                return
            try:
                self._resolver(plan).resolve()
            except NoSolution as conflict:
                if not has_choice or not _concerns_tensorflow(conflict):
                    return
            else:
                self._plan = plan
                return
            try:
                plan = self._replan(self._facts._replace(ceiling=(older[-1], reason), release=None))
            except NoSolution:
                return


def _concerns_tensorflow(conflict: NoSolution) -> bool:
    return "tensorflow" in conflict.message.lower() or "Python" in conflict.message
