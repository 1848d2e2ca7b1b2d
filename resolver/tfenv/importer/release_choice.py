"""From the code, the age and what was tested: the releases that will do, and the one to prefer."""

from collections.abc import Sequence
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfenv.base.requirements import Dependency
from tfenv.base.values import line_of
from tfenv.importer.age import Age, Clue
from tfenv.importer.framework_fit import FrameworkFit
from tfenv.importer.library_fit import short
from tfenv.importer.model import Reading
from tfenv.importer.timeline import days_after
from tfenv.importer.versions import AllowedVersions, specifier_of
from tfenv.matrix.code_knowledge import CodeKnowledge

# The share of the code that may be given up where the machine needs another release.
_TOLERANCE = 0.15
_YEAR = 365


class Preference(NamedTuple):
    line: Version
    entry: str
    origin: str


class ReleaseChoice:
    """``best`` narrows step by step. Each line is stood for by its last release that is allowed."""

    def __init__(
        self,
        reading: Reading,
        allowed: AllowedVersions,
        fit: FrameworkFit,
        age: Age,
        knowledge: CodeKnowledge,
    ) -> None:
        self._reading, self._fit, self._age, self._knowledge = reading, fit, age, knowledge
        self._timeline = fit.tensorflow
        self.allowed = allowed
        self.lines = list({line_of(each): each for each in allowed.versions}.values())
        self.best = list(self.lines)
        self._reason: tuple[str, str] | None = None

    def follow_code(self, tested: Sequence[Dependency]) -> None:
        """Keeps the releases that run nearly as much of the main code as any does."""
        losses = {each: self._fit.least_loss(each).main for each in self.lines}
        most = min(losses.values()) + _TOLERANCE * self._fit.weight
        near = [each for each in self.lines if losses[each] <= most]
        self._allow_only(near[0], near[-1])
        # A few old calls are leftovers, unless something else shows that the project is that old.
        oldest = self._age.oldest_plausible
        if not self._is_of_the_first_era(tested):
            oldest = max(oldest, days_after(self._knowledge.eras[0].until, 1))
        plausible = [each for each in near if self._timeline.last_day(each) >= oldest] or near
        least = min(losses[each] for each in plausible)
        self.best = [each for each in near if losses[each] <= least]
        self._date_by_names()

    def follow_tested(self, tested: Sequence[Dependency]) -> None:
        """A README is rarely kept up, so what the history shows to be outdated does not count."""
        exact = [each for each in tested if ">" not in each.text]
        matches = [(v, each) for each in exact or tested for v in self._matching(each)]
        if not matches:
            return
        newest, statement = max(matches, key=lambda match: match[0])
        last_day = self._timeline.last_day(newest)
        if exact and self._age.is_outdated(last_day):
            return
        self.best = [each for each in self.best if any(each == v for v, _ in matches)]
        if exact:
            self._reason = statement.text, statement.origin
            self._age.not_after(Clue(last_day, *statement))

    def follow_open_bounds(self, needs: Sequence[Dependency], has_code: bool) -> None:
        """With no history, a bound such as >=2.3 shows the era in which the project was written."""
        floors = [(min(found), need) for need in needs if (found := _floors(need))]
        if not floors or self._age.has_history:
            return
        floor, need = max(floors)
        oldest = max(line_of(floor), line_of(self.best[0]))
        eras = (era for era in self._knowledge.eras if oldest <= era.last)
        if not (era := next(eras, None)) or line_of(self.best[-1]) <= era.last:
            return
        self._age.not_after(Clue(era.until, *need))
        if not has_code and era == self._knowledge.eras[0]:
            reason = "kept below 2, which it allows, but which breaks code written for TensorFlow 1"
            self._reading.report(need.origin, need.text, f"{reason}; --tf chooses another")
            self.best = [each for each in self.best if line_of(each) <= era.last]
            first_era = [each for each in self.allowed.versions if line_of(each) <= era.last]
            self.allowed = AllowedVersions(first_era, need.origin)

    def follow_examples(self) -> None:
        """They choose among releases that are equal for the main code, and of nearly its age."""
        estimate, first_era = self._age.estimate, self._knowledge.eras[0]
        oldest = days_after(estimate.day, -_YEAR) if estimate else days_after(first_era.until, 1)
        near = [each for each in self.best if self._timeline.last_day(each) >= oldest]
        if estimate:
            near = [e for e in near if self._timeline.first_day(e) <= estimate.day]
        losses = {each: self._fit.least_loss(each).aside for each in near}
        if len(set(losses.values())) > 1:
            self.best = [each for each in near if losses[each] == min(losses.values())]
            self._date_by_names()

    def preference(self, estimate: Clue | None) -> Preference | None:
        """None where nothing speaks against the newest release that is allowed."""
        chosen, reason = self.best[-1], self._reason
        if estimate:
            eras = (era.last for era in self._knowledge.eras if estimate.day <= era.until)
            last = next(eras, line_of(chosen))
            in_time = [each for each in self.best if self._timeline.first_day(each) <= estimate.day]
            # A bound such as <2.18 shows that its writer knew the era of the releases below it.
            is_bounded = self.lines[-1] in in_time
            in_era = [each for each in in_time if is_bounded or line_of(each) <= last]
            # Keras 3 came within the era of Keras 2.
            if not any(map(self._fit.takes_pinned_keras, in_era)):
                in_era = [each for each in in_time if self._fit.takes_pinned_keras(each)] or in_era
            chosen = (in_era or in_time or self.best[:1])[-1]
        if estimate and (chosen != self.best[-1] or not reason):
            reason = estimate.entry, estimate.origin
        if not reason or line_of(chosen) == line_of(self.allowed.versions[-1]):
            return None
        return Preference(line_of(chosen), *reason)

    def keras_bound(self) -> Dependency | None:
        """Where the newest Keras that goes with a release lacks what an older one has."""
        fit = self._fit
        best = [fit.best_setup(each) for each in self.best]
        having = max(best, key=lambda setup: setup.keras or Version("0"))
        for setup in best:
            newest = fit.setups(setup.tensorflow)[0]._replace(legacy=setup.legacy)
            is_later = newest.keras and having.keras and newest.keras > having.keras
            if is_later and (found := fit.deciding(newest, setup)):
                assert having.keras is not None
                following = next(each for each in fit.keras.versions if each > having.keras)
                return Dependency(f"keras<{short(following, having.keras)}", " in ".join(found))
        return None

    def why_keras_2(self, preferred: Version | None) -> tuple[str, str] | None:
        """The evidence that tf.keras should be tf-keras, if a release with Keras 3 is taken."""
        fit, newest, last = self._fit, self.allowed.versions[-1], self._knowledge.last_keras_2
        if line_of(newest) <= last:
            return None
        if (setup := fit.best_setup(newest)).legacy:
            return fit.deciding(setup._replace(legacy=False), setup)
        estimate = self._age.estimate
        is_of_keras_2 = preferred and preferred <= last and fit.uses_tf_keras
        return (estimate.entry, estimate.origin) if is_of_keras_2 and estimate else None

    def _allow_only(self, first: Version, last: Version) -> None:
        kept = [v for v in self.allowed.versions if line_of(first) <= line_of(v) <= line_of(last)]
        origin = self.allowed.origin
        for edge, step, words in ((first, -1, "or later"), (last, 1, "or older")):
            if found := self._beyond(edge, step):
                reason = f"means TensorFlow {line_of(edge)} {words}"
                self._reading.report(found[1], found[0], reason)
                origin = " in ".join(found)
        self.allowed = AllowedVersions(kept, origin)

    def _beyond(self, edge: Version, step: int) -> tuple[str, str] | None:
        """What keeps the code from the next line, upwards or downwards."""
        index = self.lines.index(edge) + step
        if not 0 <= index < len(self.lines):
            return None
        fit = self._fit
        lacking = min(fit.setups(self.lines[index]), key=lambda s: (fit.loss(s), not s.legacy))
        return fit.deciding(lacking, fit.best_setup(edge))

    def _date_by_names(self) -> None:
        if found := self._beyond(self.best[0], -1):
            self._age.not_before(Clue(self._timeline.first_day(self.best[0]), *found))
        if found := self._beyond(self.best[-1], 1):
            self._reason = found
            self._age.not_after(Clue(self._timeline.last_day(self.best[-1]), *found))

    def _is_of_the_first_era(self, tested: Sequence[Dependency]) -> bool:
        era, estimate = self._knowledge.eras[0], self._age.estimate
        stated = [self._matching(each) for each in tested if ">" not in each.text]
        newest = max((line_of(each) for versions in stated for each in versions), default=None)
        is_tested_so = newest is not None and newest <= era.last
        return is_tested_so or (estimate is not None and estimate.day <= era.until)

    def _matching(self, statement: Dependency) -> list[Version]:
        versions: SpecifierSet = specifier_of(statement)
        lines = {line_of(each) for each in versions.filter(self._timeline.versions)}
        return [each for each in self.best if line_of(each) in lines]


def _floors(need: Dependency) -> list[Version]:
    bounds = (each for each in specifier_of(need) if each.operator in (">", ">="))
    return [Version(each.version) for each in bounds]
