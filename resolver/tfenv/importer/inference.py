"""Joining the code, the history and the pins into what the project does not state."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfenv.base.requirements import Dependency, from_index
from tfenv.base.values import are_all_before, line_of
from tfenv.importer.age import Age, Clue
from tfenv.importer.code import FRAMEWORKS, Code
from tfenv.importer.framework_fit import FrameworkFit, Setup
from tfenv.importer.history import History
from tfenv.importer.library_fit import LibraryFit
from tfenv.importer.model import ApiUse, Gap, Reading
from tfenv.importer.packages import SortedEntries
from tfenv.importer.release_choice import Preference, ReleaseChoice
from tfenv.importer.tf1_gaps import uncovered_uses
from tfenv.importer.timeline import Timeline, days_after
from tfenv.importer.versions import AllowedVersions, is_before_all, specifier_of
from tfenv.matrix.code_knowledge import CodeKnowledge
from tfenv.matrix.model import Matrix
from tfenv.matrix.names import covered_modules, name_table
from tfenv.matrix.tf1 import load_tf1_layer
from tfenv.matrix.unimportable import load_unimportable

# A project that changed within this many days of the matrix's newest release is current.
_CURRENT = 365
_MOST_SIGNS = 20


@dataclass(slots=True, kw_only=True)
class Inferred:
    """``bounds`` keep packages to the releases that have the code's names."""

    releases: AllowedVersions
    line: Version | None = None
    python: Version | None = None
    age: str | None = None
    keras_2: bool = False
    last_line: Version | None = None
    bounds: list[Dependency] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    signs: list[ApiUse] = field(default_factory=list)


class Inference:
    """``tested`` are the versions that the project says it has run with."""

    def __init__(
        self,
        code: Code,
        history: History,
        found: SortedEntries,
        tested: Sequence[Dependency],
        knowledge: CodeKnowledge,
        matrix: Matrix,
    ) -> None:
        self._code, self._history, self._found, self._tested = code, history, found, tested
        self._knowledge, self._matrix = knowledge, matrix
        self._modules = {module for file in code.files for module in file.modules}
        self._timelines = self._load_timelines()

    def infer(
        self, reading: Reading, allowed: AllowedVersions, is_asked: bool, keras_2: bool = False
    ) -> Inferred:
        """With ``is_asked``, a flag has named the release, and the rest follows from that.

        With ``keras_2``, a flag has asked for Keras 2.
        """
        age, stated = Age(self._history), self._stated("tensorflow")
        tensorflow = [self._as_known(need) for need in self._found.tensorflow]
        age.add_pins([*tensorflow, *self._found.needs, *self._found.constraints], self._timelines)
        libraries = list(self._libraries())
        for library in libraries:
            library.date_by_new_names(age)
        choice = ReleaseChoice(
            reading.scratch() if is_asked else reading, allowed, self._fit, age, self._knowledge
        )
        choice.follow_code(stated)
        bounds = [bound for library in libraries if (bound := library.bound(age))]
        choice.follow_tested(stated)
        has_code = not self._modules.isdisjoint(FRAMEWORKS)
        choice.follow_open_bounds([*tensorflow, *stated], has_code)
        self._date_by_keras(age)
        choice.follow_examples()
        estimate = age.estimate if self._is_old(age.estimate) else None
        inferred = Inferred(releases=choice.allowed, bounds=bounds, age=estimate and estimate.day)
        preference = choice.preference(estimate)
        if keras_2 and (ceiling := self._last_with_keras_2(choice)):
            inferred.last_line = ceiling.line
            if (preference.line if preference else line_of(choice.best[-1])) > ceiling.line:
                preference = ceiling
        if preference and not is_asked:
            inferred.line = preference.line
            reason = f"makes TensorFlow {preference.line} the first choice"
            reading.report(preference.origin, preference.entry, reason)
        if estimate:
            reason = f"dates the project to {estimate.day}"
            reading.report(estimate.origin, estimate.entry, reason)
        self._add_keras(reading, choice, inferred, age)
        inferred.python = self._tested_python(reading)
        inferred.gaps += [gap for library in libraries for gap in library.gaps(inferred.age)]
        inferred.signs = self._signs
        return inferred

    def layer_gaps(self, keras: Version | None) -> list[Gap]:
        folder = self._matrix.folder
        setup = Setup(load_tf1_layer(folder).version, keras, legacy=False)
        return [*uncovered_uses(self._code.files, folder), *self._fit.gaps([setup])]

    @cached_property
    def _fit(self) -> FrameworkFit:
        timelines = self._timelines["tensorflow"], self._timelines["keras"]
        about = self._pins("keras"), self._knowledge, self._matrix
        return FrameworkFit(self._code.files, timelines, *about)

    @cached_property
    def _signs(self) -> list[ApiUse]:
        return self._fit.old_uses()[:_MOST_SIGNS]

    def _load_timelines(self) -> dict[str, Timeline]:
        """By package. TensorFlow's releases are the matrix's, which may go beyond the table."""
        folder, timelines = self._matrix.folder, {}
        for module in sorted(covered_modules(folder)):
            table = name_table(folder, module)
            if module == "tensorflow":
                days = {v: release.published for v, release in self._matrix.releases.items()}
                timelines[module] = Timeline(table, days, load_unimportable(self._matrix))
            else:
                timelines[table.package] = Timeline(table)
        return timelines

    def _libraries(self) -> Iterator[LibraryFit]:
        for package, timeline in self._timelines.items():
            module = timeline.table.module
            if module in self._modules and module not in FRAMEWORKS:
                holders = self._knowledge.providers.get(module, [package])
                listed = next((n.name for n in self._found.needs if n.name in holders), package)
                yield LibraryFit(timeline, self._code.files, listed, self._pins(listed))

    def _pins(self, package: str) -> SpecifierSet:
        versions = SpecifierSet()
        for need in (*self._found.needs, *self._found.constraints):
            if need.name == package and (parsed := from_index(need.text)) and not parsed.marker:
                versions &= parsed.specifier
        return versions

    def _date_by_keras(self, age: Age) -> None:
        """With no history, a bound such as keras>=2.2 shows that the project is for Keras 2.

        The table of names starts with Keras 2, so it cannot date a pin on an earlier one.
        """
        timeline = self._timelines["keras"]
        first = timeline.versions[0]
        for need in (need for need in self._found.needs if need.name == "keras"):
            if are_all_before(specifier_of(need), first):
                age.not_after(Clue(timeline.first_day(first), *need))
            elif not age.has_history and re.search(r">=? *2\b", need.text):
                age.not_after(Clue(self._knowledge.eras[-1].until, *need))

    def _as_known(self, need: Dependency) -> Dependency:
        """Under TensorFlow's plain name, and not before the matrix's first line."""
        first = f"=={line_of(min(self._matrix.releases))}.*"
        versions = first if is_before_all(need, self._matrix) else specifier_of(need)
        return need._replace(text=f"tensorflow{versions}")

    def _stated(self, package: str) -> list[Dependency]:
        return [each for each in self._tested if each.name == package]

    def _is_old(self, estimate: Clue | None) -> bool:
        newest = max(release.released for release in self._matrix.releases.values())
        return estimate is not None and estimate.day < days_after(newest, -_CURRENT)

    def _add_keras(
        self, reading: Reading, choice: ReleaseChoice, inferred: Inferred, age: Age
    ) -> None:
        fit = self._fit
        if "keras" in self._modules:
            bound = self._tested_keras(choice, age) or choice.keras_bound()
            inferred.bounds += [bound] if bound else []
        preference = choice.preference(age.estimate if inferred.age else None)
        line = preference.line if preference else self._line_of_the_day(inferred.age)
        if why := choice.why_keras_2(line):
            inferred.keras_2 = True
            reading.report(why[1], why[0], "means Keras 2, so tf-keras from TensorFlow 2.16")
        setups = []
        for release in choice.lines:
            same = [s for s in fit.setups(release) if s.legacy == inferred.keras_2]
            setups.append(min(same or fit.setups(release), key=fit.loss))
        inferred.gaps += fit.gaps(setups)

    def _last_with_keras_2(self, choice: ReleaseChoice) -> Preference | None:
        """tf-keras takes the place of tf.keras alone, so `import keras` needs an older release."""
        last = self._knowledge.last_keras_2
        if last not in map(line_of, choice.best):
            return None
        file, first = self._code.first_imports().get("keras", (None, None))
        if not (file and first and file.is_main):
            return None
        return Preference(last, "import keras, with --keras 2", file.source.origin(first.offset))

    def _line_of_the_day(self, day: str | None) -> Version | None:
        eras = (era.last for era in self._knowledge.eras if day and day <= era.until)
        return next(eras, None)

    def _tested_keras(self, choice: ReleaseChoice, age: Age) -> Dependency | None:
        """The one that a README names, if it goes with the release and serves the code."""
        fit, release = self._fit, choice.best[-1]
        if self._pins("keras") or age.is_outdated(fit.tensorflow.last_day(release)):
            return None
        for statement in (each for each in self._stated("keras") if ">" not in each.text):
            versions = specifier_of(statement)
            setups = [each for each in fit.setups(release) if each.keras and each.keras in versions]
            if setups and min(map(fit.loss, setups)).main == fit.least_loss(release).main:
                return statement._replace(origin=f"the tested version in {statement.origin}")
        return None

    def _tested_python(self, reading: Reading) -> Version | None:
        usable = self._matrix.usable_pythons
        matches = [
            (line, statement)
            for statement in self._stated("python")
            for line in usable
            if statement.text.startswith(f"python=={line}.")
        ]
        if len({line for line, _ in matches}) != 1 or self._found.python:
            return None
        line, statement = matches[0]
        reading.report(statement.origin, statement.text, f"makes Python {line} the first choice")
        return line_of(line)
