"""Which releases of a library, such as SciPy, have the names that the code uses."""

from collections import Counter
from collections.abc import Iterator, Sequence

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfenv.base.requirements import Dependency
from tfenv.base.values import line_of
from tfenv.importer.age import Age, Clue
from tfenv.importer.code import CodeFile
from tfenv.importer.model import Gap
from tfenv.importer.timeline import Timeline


class LibraryFit:
    """``pins`` are what the project itself asks of the library, which it calls ``package``."""

    def __init__(
        self, timeline: Timeline, files: Sequence[CodeFile], package: str, pins: SpecifierSet
    ) -> None:
        self._timeline, self._package = timeline, package
        self._needs = {file: needs for file in files if (needs := timeline.needs_of(file))}
        self._allowed = timeline.bits_of(pins.filter(timeline.versions))
        self._best = self._serving_most(self._allowed)

    def date_by_new_names(self, age: Age) -> None:
        best = self._timeline.versions_in(self._best)
        earlier = [each for each in self._timeline.versions if best and each < best[0]]
        if earlier and (found := self._lacking(earlier[-1], best[0])):
            age.not_before(Clue(self._timeline.first_day(best[0]), *found))

    def bound(self, age: Age) -> Dependency | None:
        """A requirement that keeps the old names, if the newest release allowed lacks any."""
        timeline, oldest = self._timeline, age.oldest_plausible
        allowed = timeline.versions_in(self._allowed)
        if self._needs and allowed and timeline.last_day(self._last_of(self._best)) < oldest:
            recent = [each for each in allowed if timeline.last_day(each) >= oldest]
            self._best = self._serving_most(timeline.bits_of(recent or allowed))
        later = [each for each in allowed if each > self._last_of(self._best)]
        if not (later and (found := self._lacking(later[0], self._last_of(self._best)))):
            return None
        age.not_after(Clue(timeline.last_day(self._last_of(self._best)), *found))
        text = f"{self._package}<{short(later[0], self._last_of(self._best))}"
        return Dependency(text, " in ".join(found))

    def gaps(self, day: str | None) -> Iterator[Gap]:
        """What the release of that day, or else the newest that fits, does not have."""
        timeline = self._timeline
        if not (best := timeline.versions_in(self._best)):
            return
        in_time = [each for each in best if day is None or timeline.days[each] <= day]
        bit = timeline.bits_of(in_time[-1:] or best[:1])
        for file, needs in self._needs.items():
            for need, offset in needs.items():
                if not timeline.serving(need) & bit:
                    yield Gap(str(need), file.source.origin(offset), timeline.span_of(need))
                    break

    def _last_of(self, bits: int) -> Version:
        return self._timeline.versions[bits.bit_length() - 1]

    def _serving_most(self, among: int) -> int:
        """The releases under which the fewest of the main code's names are missing."""
        timeline, weights = self._timeline, Counter[int]()
        for file, needs in self._needs.items():
            weights.update(timeline.serving(need) for need in needs if file.is_main)
        bits = [1 << index for index in range(among.bit_length()) if among >> index & 1]
        losses = {
            bit: sum(n for serving, n in weights.items() if not serving & bit) for bit in bits
        }
        least = min(losses.values(), default=0)
        return sum(bit for bit, loss in losses.items() if loss == least)

    def _lacking(self, version: Version, other: Version) -> tuple[str, str] | None:
        """The first thing in the main code that ``version`` lacks and ``other`` has, and where."""
        timeline = self._timeline
        both, bit = timeline.bits_of([version, other]), timeline.bits_of([other])
        for file, needs in self._needs.items():
            for need, offset in needs.items() if file.is_main else ():
                if timeline.serving(need) & both == bit:
                    return str(need), file.source.origin(offset)
        return None


def short(following: Version, last: Version) -> Version:
    """For an upper bound between the two."""
    return following if line_of(following) == line_of(last) else line_of(following)
