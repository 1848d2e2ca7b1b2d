"""Finding out what the added packages ask of TensorFlow and Python, and planning again with it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from tfenv.engines.uv import Uv
from tfenv.engines.uv_resolver import Conflict, Surveyed
from tfenv.engines.wheel_target import WheelTarget
from tfenv.errors import NoSolution, OperationFailed
from tfenv.lock.wheels import TENSORFLOW_NAMES, WheelResolver
from tfenv.progress import Progress
from tfenv.requirements import Need, from_index
from tfenv.solve.model import Known
from tfenv.solve.plan import Plan
from tfenv.solve.ranking import USUAL_GLIBC
from tfenv.sources.index import list_files
from tfenv.values import either


class Fitter:
    """``replan`` gives one platform's plan under what is known, or raises NoSolution."""

    def __init__(
        self, plan: Plan, replan: Callable[[Known], Plan], uv: Uv, root: Path, progress: Progress
    ) -> None:
        self._plan, self._replan = plan, replan
        self._uv, self._root, self._progress = uv, root, progress

    def fit(self) -> Known:
        self._progress.step("Asking what the added packages require")
        self._adopt(self._known._replace(surveyed=True))
        try:
            survey = self._resolver().survey(may_build=False)
        except Conflict:
            survey = self._survey_on_a_python_with_wheels()
        self._follow(survey)
        self._step_back()
        return self._known

    @property
    def _known(self) -> Known:
        return self._plan.situation.known

    def _resolver(self, plan: Plan | None = None) -> WheelResolver:
        return WheelResolver(plan or self._plan, None, self._uv, self._root)

    def _adopt(self, known: Known) -> bool:
        with suppress(NoSolution):
            self._plan = self._replan(known)
        return self._known == known

    def _survey_on_a_python_with_wheels(self) -> Surveyed:
        self._adopt(self._known._replace(wheel_pythons=self._wheel_pythons()))
        try:
            return self._resolver().survey(may_build=True)
        except Conflict:
            return {}

    def _wheel_pythons(self) -> tuple[tuple[Need, tuple[Version, ...]], ...]:
        """For each pin whose versions have wheels for only some Pythons."""
        plan, index, matrix = self._plan, self._uv.index_url(), self._plan.situation.matrix
        platform, wish = plan.situation.platform, plan.request.wish
        glibc = USUAL_GLIBC if platform.has_glibc else None
        tags = {
            python: WheelTarget(platform, str(python), glibc).tag_ranks().keys()
            for python in matrix.usable_pythons
        }

        def pythons_of(need: Need) -> tuple[Version, ...]:
            parsed, found = from_index(need.text), set[Version]()
            # The index may not be the one that holds it.
            with suppress(OperationFailed):
                for file in list_files(web, index, need.name):
                    with suppress(InvalidWheelFilename):
                        _, version, _, own = parse_wheel_filename(file.name)
                        is_in_time = (file.uploaded or "")[:10] <= (wish.as_of or "9999")
                        if parsed and is_in_time and version in parsed.specifier:
                            found.update(p for p in tags if not own.isdisjoint(tags[p]))
            return tuple(sorted(found)) if len(found) < len(tags) else ()

        on_index = [need for need in plan.needs if from_index(need.text) and ";" not in need.text]
        pins = [n for n in on_index if wish.is_firm(n) and (wish.as_of or {*"=<~"} & {*n.text})]
        with self._uv.web() as web, ThreadPoolExecutor(8) as pool:
            pairs = zip(pins, pool.map(pythons_of, pins), strict=True)
            return tuple((need, pythons) for need, pythons in pairs if pythons)

    def _follow(self, survey: Surveyed) -> None:
        matrix, wish = self._plan.situation.matrix, self._plan.request.wish
        frameworks = {row.package for row in matrix.frameworks if not row.extras}
        direct, own = {need.name for need in wish.needs}, {*TENSORFLOW_NAMES, *matrix.companions}
        implied = [
            Need(f"{name}<={version}", f"required by {either(askers[:3], 'and')}")
            for name, (version, parents) in survey.items()
            if name in {*frameworks, *matrix.companions, "numpy"} - direct and "+" not in version
            if (askers := [parent for parent in parents if parent not in own])
        ]
        if not self._adopt(self._known._replace(implied=tuple(implied))):
            # Two sets of NVIDIA's wheels would overwrite each other, so this one must hold.
            binding = tuple(need for need in implied if need.name in frameworks)
            self._plan = self._replan(self._known._replace(implied=binding))
        for name in (name for name in TENSORFLOW_NAMES if name in survey):
            version = Version(survey[name][0])
            parents = [parent for parent in survey[name][1] if parent not in own]
            if (
                parents
                and not self._known.release
                and version < self._plan.candidate.release.version
            ):
                reason = f"{either(parents[:3], 'and')} requires {name} {version} or older."
                self._adopt(self._known._replace(ceiling=(version, reason)))

    def _step_back(self) -> None:
        """Tries older lines where the packages conflict with this one. If none fits, it stays."""
        plan, releases = self._plan, self._plan.situation.matrix.releases
        reason = f"The added packages conflict with TensorFlow {plan.candidate.release.line}."
        while True:
            older = [v for v, r in releases.items() if r.line < plan.candidate.release.line]
            has_choice = any(map(plan.request.wish.allows_release, older))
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
                plan = self._replan(self._known._replace(ceiling=(older[-1], reason), release=None))
            except NoSolution:
                return


def _concerns_tensorflow(conflict: NoSolution) -> bool:
    return "tensorflow" in conflict.message.lower() or "Python" in conflict.message
