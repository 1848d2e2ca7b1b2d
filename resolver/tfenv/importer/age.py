"""A project's age: the day whose packages it most probably ran with."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfenv.base.requirements import Dependency, from_index
from tfenv.importer.history import History
from tfenv.importer.timeline import NEVER, Timeline, days_after

_YEAR = 365
_TAKEN_UP = 45
_LONG_AGO = "2000-01-01"


class Clue(NamedTuple):
    day: str
    entry: str
    origin: str


class Age:
    """Collects days that the project is not older than, and days that it is not newer than."""

    def __init__(self, history: History) -> None:
        self.has_history = history.is_whole
        self._not_before: list[Clue] = []
        self._not_after: list[Clue] = []
        # Code that was worked on later than its pins suggest was also run later.
        self._worked_on = Clue(_LONG_AGO, "", "")
        changes = [Clue(history.lists or "", "the last change of the requirements", "git")]
        changes.append(Clue(history.code or "", "the last work on the code", "git"))
        if history.lists or history.code:
            self._not_after.append(max(changes))
        if history.is_whole and history.code:
            self._worked_on = changes[-1]

    @property
    def estimate(self) -> Clue | None:
        """None where nothing shows that it is old."""
        latest = min(self._not_after, default=None)
        return max([latest, *self._not_before]) if latest and latest.day != NEVER else None

    @property
    def oldest_plausible(self) -> str:
        """A name that went before this day is probably in code that nobody runs."""
        days = [days_after(clue.day, -2 * _YEAR) for clue in self._not_before]
        return max([*days, days_after(self._worked_on.day, -3 * _YEAR)])

    def is_outdated(self, day: str) -> bool:
        """Whether the code was worked on for long after what was newest until that day."""
        return days_after(day, _YEAR) < self._worked_on.day

    def not_before(self, clue: Clue) -> None:
        self._not_before.append(clue)

    def not_after(self, clue: Clue) -> None:
        self._not_after.append(max(clue, self._worked_on))

    def add_pins(self, needs: Iterable[Dependency], timelines: Mapping[str, Timeline]) -> None:
        """The middle one counts, since a single pin is often moved for its security fixes."""
        firsts, lasts = [], []
        for need in needs:
            timeline, parsed = timelines.get(need.name), from_index(need.text)
            versions = parsed.specifier if parsed and not parsed.marker else SpecifierSet()
            allowed = list(versions.filter(timeline.versions)) if timeline else []
            if timeline and allowed and allowed[0] != timeline.versions[0]:
                firsts.append(Clue(timeline.first_day(allowed[0]), *need))
            if (
                timeline
                and allowed
                and any(each.operator not in (">", ">=", "!=") for each in versions)
            ):
                lasts.append(Clue(_day_of_pin(timeline, allowed[-1]), *need))
        if firsts:
            self.not_before(sorted(firsts)[(len(firsts) - 1) // 2])
        if lasts:
            self.not_after(sorted(lasts)[len(lasts) // 2])


def _day_of_pin(timeline: Timeline, version: Version) -> str:
    """Early in its time, since code breaks more often with a later package than an earlier one."""
    last = timeline.last_day(version)
    return last if last == NEVER else min(last, days_after(timeline.days[version], _TAKEN_UP))
