"""Resolving a plan's wheels: ready-made ones first, and pins that give way where they may."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from packaging.requirements import Requirement

from tfenv.base.errors import NoSolution, OperationFailed
from tfenv.base.packages import PipPackage, address_of, local_requirement
from tfenv.base.processes import Children
from tfenv.base.requirements import (
    CONDA,
    Dependency,
    is_folder,
    origin_lines,
    package_name,
    place_of,
)
from tfenv.base.values import late_patch_of, line_of
from tfenv.engines.uv import Uv
from tfenv.engines.uv_resolver import Conflict, Surveyed, WheelQuery
from tfenv.engines.wheel_target import WheelTarget
from tfenv.lock.build_failures import failed_and_askers, failed_builds, pythons_that_may_build
from tfenv.lock.by_age import AgedResolver
from tfenv.lock.generated_wheels import by_file_name, placeholder_wheel, temporary_folder_of
from tfenv.lock.inferred_packages import add_tf_keras, drop_doubles
from tfenv.lock.lockfile import Section
from tfenv.lock.moves import Mover, Trial
from tfenv.lock.newer_versions import (
    Solve,
    archives_for_final,
    archives_for_newer,
    archives_past_failure,
)
from tfenv.lock.preferences import kept_versions, preferred_versions
from tfenv.lock.staying import without_needless_downgrades, without_needless_moves
from tfenv.matrix.model import Clash
from tfenv.matrix.spans import span_text
from tfenv.solve.plan import Plan
from tfenv.solve.ranking import USUAL_GLIBC

# Packages require TensorFlow by any of these names, and all of them fill the same folder.
TENSORFLOW_NAMES = ("tensorflow", "tensorflow-gpu", "tensorflow-cpu")
_MOST_ATTEMPTS = 80


class WheelResolver:
    """``previous`` is an earlier lock's section, whose versions are kept where they fit.

    A ``trial`` only asks whether the needs hold with this release. Its answer is not locked.
    """

    def __init__(self, plan: Plan, previous: Section | None, uv: Uv, trial: bool = False) -> None:
        self._plan, self._previous, self._uv, self._is_trial = plan, previous, uv, trial
        self._root = plan.request.project.root
        self._spec, self._matrix = plan.request.spec, plan.target.matrix
        self._glibc = plan.target.oldest_glibc
        # A folder is not resolved, since that would run its code. Its needs were read as text.
        needs = [n for n in plan.needs if not (n.text.startswith(CONDA) or is_folder(n.text))]
        usable = self._target(None)._replace(glibc=self._glibc).tag_ranks().keys()
        self.mover = Mover(self._spec, needs, uv.listings, usable)
        self._aged: AgedResolver | None = None
        self.from_source = list(plan.target.facts.archives)
        self._clashes: list[Clash] = []
        self.needs_overrides = False
        # Those given by their place, until uv has been asked for their names.
        places = (need.text for need in self._needs if place_of(need.text))
        self._archives = [self._absolute(t) for t in places if not re.search(r"\.whl\b", t)]
        build, release = plan.candidate.build, plan.candidate.release
        self.placeholders = [
            placeholder_wheel(name, str(release.version), build.package)
            for name in TENSORFLOW_NAMES
            if name != build.package or build.conda
        ]

    @property
    def _needs(self) -> list[Dependency]:
        return self.mover.needs

    @contextmanager
    def reading_ahead(self) -> Iterator[None]:
        """While the block runs, uv fetches what the index says of TensorFlow's own needs."""
        plan, children = self._plan, Children()
        query = WheelQuery(plan.own_pip, self._target(None), plan.limits("cap"))
        with ThreadPoolExecutor(1) as pool:
            if query.requirements and not (self._previous or plan.candidate.build.location):
                pool.submit(children.run, self._uv.read_ahead, query)
            try:
                yield
            finally:
                children.stop()

    def resolve(
        self, python: str | None = None, owned: Mapping[str, str] = {}, pins: Sequence[str] = ()
    ) -> list[PipPackage]:
        """``owned`` has the versions that conda installs."""
        plan, build = self._plan, self._plan.candidate.build
        own = plan.own_pip
        if not (own or self._needs):
            return []
        if build.location:
            own[0] = f"{build.package} @ {address_of(build.location, self._root)}"
        with temporary_folder_of(by_file_name(self.placeholders)) as folder:
            stand_ins = [f"{p.name} @ {(folder / p.file).as_uri()}" for p, _ in self.placeholders]
            query = self._query(python)
            query = query._replace(
                timeless=[*query.timeless, *map(package_name, pins)],
                requirements=own,
                constraints=[*plan.limits("cap"), *pins, *stand_ins],
                overrides=[*plan.limits("override"), *self._layer_overrides()],
                preferred={**preferred_versions(plan, self._previous, self._uv), **owned},
            )
            kept = kept_versions(plan, self._previous)
            if plan.age and not self._aged:
                fixed = {*query.timeless, *TENSORFLOW_NAMES, *kept, *owned, *plan.request.upgrading}
                about = self._uv, query.target, fixed, self._matrix.folder
                self._aged = AgedResolver(plan.age, *about)
            packages = self._solve(query)
            if query.as_of and not self._is_trial:
                packages = without_needless_moves(packages, kept, self._with_needs(query), self._uv)
            elif self._uv.has_extra_indexes and not self._is_trial:
                whole = self._with_needs(query)
                packages = without_needless_downgrades(packages, kept, whole, self._uv)
            if plan.target.tf1 and self._needs and not self._is_trial:
                self.needs_overrides = self._conflicts_without_overrides(query, packages)
        places = [build.location, *(need.text for need in self._needs if need.text[0] == ".")]
        local = {address_of(p, self._root): p.removeprefix("./") for p in places if p}
        for index, package in enumerate(packages):
            if package.location and package.location.startswith("file:"):
                packages[index] = package._replace(location=local.get(package.location))
        return packages

    def _layer_overrides(self) -> list[str]:
        """Under the TensorFlow 1 layer, the base build satisfies what asks for any release."""
        if not (tf1 := self._plan.target.tf1):
            return []
        base = tf1.layer.base
        overrides = [f"{name}=={base}" for name in TENSORFLOW_NAMES]
        return overrides + [f"{name}=={line_of(base)}.*" for name in tf1.layer.base_packages]

    def _conflicts_without_overrides(
        self, query: WheelQuery, packages: Sequence[PipPackage]
    ) -> bool:
        """As they would for pip, which has none."""
        pins = [f"{p.name}=={p.version}" for p in packages if not p.location]
        exact = query._replace(constraints=[*query.constraints, *pins], overrides=())
        return (
            self._names_in_conflict(self._with_needs(exact)._replace(source_only=None)) is not None
        )

    def survey(self, may_build: bool) -> Surveyed:
        """What the added packages bring when any release of TensorFlow would install."""
        wheels = [
            placeholder_wheel(name, str(release), "any build")
            for release in self._matrix.releases
            for name in TENSORFLOW_NAMES
        ]
        with temporary_folder_of(by_file_name(wheels)) as folder:
            for _ in range(_MOST_ATTEMPTS):
                query = self._with_needs(self._query(None))
                try:
                    survey = self._uv.survey(query, folder)
                except Conflict as conflict:
                    if not (may_build and self._find_files(conflict, query)):
                        raise
                    continue
                if self._plan.age:
                    return self._survey_of_the_day(query, folder) or survey
                chosen = {name: version for name, (version, _) in survey.items()}
                if not self._allow_newer(chosen, query, lambda q: self._uv.survey(q, folder)):
                    return survey
        return {}

    def _survey_of_the_day(self, query: WheelQuery, folder: Path) -> Surveyed:
        """Nothing where not all of the project's packages are that old."""
        timeless = [*query.timeless, *TENSORFLOW_NAMES]
        with suppress(Conflict, OperationFailed):
            return self._uv.survey(query._replace(as_of=self._plan.age, timeless=timeless), folder)
        return {}

    def _target(self, python: str | None) -> WheelTarget:
        # Wheels that suit most machines come first, since a colleague's glibc may be older.
        glibc = self._glibc and min(self._glibc, USUAL_GLIBC)
        version = python or late_patch_of(self._plan.candidate.python)
        return WheelTarget(self._plan.target.platform, version, glibc)

    def _query(self, python: str | None) -> WheelQuery:
        target = self._target(python)
        # What tfenv itself supplies is not held to the date.
        timeless = [package_name(pin) for lib in self._plan.candidate.libraries for pin in lib.pip]
        timeless += ["pip", "setuptools", "wheel"]
        timeless += [device.package for device in self._matrix.plugin_devices]
        if self._archives:
            self.from_source += self._uv.names_of(self._archives, target)
            self._archives = []
        return WheelQuery([], target, as_of=self._spec.as_of, timeless=timeless)

    def _with_needs(
        self, query: WheelQuery, needs: Sequence[Dependency] | None = None
    ) -> WheelQuery:
        added = (self._absolute(need.text) for need in (self._needs if needs is None else needs))
        of_the_day = self._aged.preferences(self._needs) if self._aged else {}
        undeclared = (clash.needs for clash in self._clashes if clash.is_undeclared)
        return query._replace(
            requirements=[*query.requirements, *added, *undeclared],
            constraints=[
                *query.constraints,
                *(clash.needs for clash in self._clashes),
                *self.mover.constraints,
            ],
            source_only=list(dict.fromkeys(self.from_source)),
            preferred={**query.preferred, **of_the_day},
        )

    def _solve(self, base: WheelQuery) -> list[PipPackage]:
        """A compiler is rarely at hand, so source archives are allowed one by one."""

        def trial(needs: Sequence[Dependency], limits: Sequence[str]) -> Collection[str] | None:
            limited = base._replace(constraints=[*base.constraints, *limits])
            return self._names_in_conflict(self._with_needs(limited, needs))

        for _ in range(_MOST_ATTEMPTS):
            query = self._with_needs(base)
            try:
                packages = self._uv.resolve(query)
            except Conflict as conflict:
                if not self._relax(conflict, query, trial):
                    return self._last_resort(query, conflict)
                continue
            except OperationFailed as failure:
                if archives := archives_past_failure(self._needs, failure, query, self._uv):
                    self.from_source += archives
                elif self._is_trial or not self._give_way_to(failure, trial):
                    raise self._with_origins(failure) from None
                continue
            if not self._is_trial:
                if self.mover.settle(trial) or drop_doubles(packages, self.mover, self._plan):
                    continue
                packages = self._aged.resolve(query, packages) if self._aged else packages
            if not self._is_amended(packages, query):
                return packages
        message = f"The packages still conflict after {_MOST_ATTEMPTS} attempts."
        raise NoSolution("pip-conflict", message)

    def _is_amended(self, packages: Sequence[PipPackage], query: WheelQuery) -> bool:
        """Whether a solution shows something more to ask for."""
        if self._note_clashes(packages) or add_tf_keras(packages, self.mover, self._plan):
            return True
        chosen = {package.name: package.version for package in packages}
        if not self._aged and self._allow_newer(chosen, query, self._uv.resolve):
            return True
        archives = [] if self._is_trial else archives_for_final(chosen, query, self._uv)
        self.from_source += archives
        return bool(archives)

    def _relax(self, conflict: Conflict, query: WheelQuery, trial: Trial) -> bool:
        """Whether anything could be given up for the next attempt, the least costly first."""
        if self._allow_old_sources(conflict.lack_wheels):
            return True
        if self._allow_pinned_archives(conflict):
            return True
        if self.mover.drop_unused(conflict.named):
            return True
        if self.mover.loosen(conflict.named, conflict.required, trial):
            return True
        if self._find_other_files(conflict, query):
            return True
        return not self._is_trial and self.mover.give_way(conflict.named, trial)

    def _allow_old_sources(self, names: Collection[str]) -> bool:
        """Some needs of old releases have no wheels. If one is named, all may be built."""
        old_sources = [name for name in self._matrix.source_only if name not in self.from_source]
        if is_named := any(name in names for name in old_sources):
            self.from_source += old_sources
        return is_named

    def _allow_pinned_archives(self, conflict: Conflict) -> bool:
        """All at once. uv names one at a time, and the others would hide the real conflicts."""
        known = {*self.from_source, *TENSORFLOW_NAMES}
        if not (lacking := conflict.lack_wheels - known):
            return False
        archives = [name for name in self.mover.pinned_to_archives() if name not in known]
        if is_named := any(name in lacking for name in archives):
            self.from_source += archives
        return is_named

    def _find_files(self, conflict: Conflict, query: WheelQuery) -> bool:
        return self._allow_pinned_archives(conflict) or self._find_other_files(conflict, query)

    def _find_other_files(self, conflict: Conflict, query: WheelQuery) -> bool:
        return self.mover.avoid_compiling(conflict.named) or self._allow_source(conflict, query)

    def _give_way_to(self, failure: OperationFailed, trial: Trial) -> bool:
        concerned = failed_and_askers(failure)
        if not (self.mover.drop_unused(concerned) or self.mover.give_way(concerned, trial)):
            return False
        names = failed_builds(failure)
        self.from_source = [name for name in self.from_source if name not in names]
        return True

    def _names_in_conflict(self, query: WheelQuery) -> Collection[str] | None:
        try:
            self._uv.resolve(query)
        except Conflict as conflict:
            if self._allow_old_sources(conflict.lack_wheels):
                return self._names_in_conflict(query._replace(source_only=self.from_source))
            return conflict.named
        except OperationFailed as failure:
            if not failed_builds(failure):
                raise
            return failed_builds(failure)
        return None

    def _last_resort(self, query: WheelQuery, conflict: Conflict) -> list[PipPackage]:
        target = query.target._replace(glibc=self._glibc)
        if target == query.target and not conflict.about_wheels:
            raise self._explained(conflict)
        try:
            return self._uv.resolve(query._replace(target=target, source_only=None))
        except Conflict as last:
            raise self._explained(last) from None

    def _allow_source(self, conflict: Conflict, query: WheelQuery) -> bool:
        new = sorted(conflict.lack_wheels - set(self.from_source) - set(TENSORFLOW_NAMES))
        # uv also names packages whose wheels only lead to one that has none.
        self.from_source += [n for n in new if not self._uv.has_wheels(n, query)] or new[:1]
        return bool(new)

    def _allow_newer(self, chosen: Mapping[str, str], query: WheelQuery, solve: Solve) -> bool:
        archives = archives_for_newer(self._needs, chosen, query, self._uv, solve)
        self.from_source += archives
        return bool(archives)

    def _note_clashes(self, packages: Sequence[PipPackage]) -> bool:
        versions, before = {p.name: p.version for p in packages}, len(self._clashes)
        for clash in self._matrix.clashes if "packages" not in self._spec.ignore_rules else ():
            when, needs = Requirement(clash.when), Requirement(clash.needs)
            applies = when.name in versions and versions[when.name] in when.specifier
            version = versions.get(needs.name)
            is_unmet = version not in needs.specifier if version else clash.is_undeclared
            if applies and is_unmet:
                self._clashes.append(clash)
        return len(self._clashes) > before

    def _explained(self, conflict: Conflict) -> NoSolution:
        """With where each requirement that uv names came from."""
        plan, release = self._plan, self._plan.candidate.release
        origin = dict(self._spec.origins).get("tensorflow", "the plan")
        needs = [
            Dependency(plan.candidate.requirement, origin),
            *self._needs,
            *(Dependency(text, "a constraints file") for text in self._spec.constraints),
            *(
                Dependency(c, f"tfenv, for TensorFlow {release.version}")
                for c in plan.limits("cap")
            ),
            *(Dependency(clash.needs, f"tfenv, since {clash.why}") for clash in self._clashes),
        ]
        named = [need for need in needs if need.name in conflict.named]
        lines = origin_lines(named[:12])
        hints = [f"--without {n.name} takes one out." for n in named if n in self._needs][:1]
        if self._spec.imported and not (self._spec.loosen or self._spec.least_move):
            hints.insert(0, "--loosen lets the project's pins move where they conflict.")
        return NoSolution(conflict.code, "\n".join([conflict.message, *lines]), hints)

    def _with_origins(self, failure: OperationFailed) -> OperationFailed:
        """For an archive that did not build: who wanted it, and the ways round it."""
        concerned = failed_and_askers(failure)
        named = [need for need in self._needs if need.name in concerned]
        if not named:
            return failure
        lines = origin_lines(named)
        hints = [f"--without {named[0].name} takes it out."]
        if pythons := pythons_that_may_build(failure, self._matrix):
            span = span_text(pythons, self._matrix.pythons)
            hints.insert(0, f"Python {span} does not give this error; --python chooses one.")
        if not self._spec.venv:
            hints += [
                f"--with {CONDA}{name} takes a ready build, if conda's channels have one."
                for name in sorted(failed_builds(failure))
            ]
        message = "\n".join([failure.message, *lines])
        return OperationFailed(failure.code, message, [*failure.hints, *hints])

    def _absolute(self, text: str) -> str:
        return local_requirement(text, self._root) if text.startswith(".") else text
