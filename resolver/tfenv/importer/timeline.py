"""A package's releases in time, and which of them serve a name, as sets of bits."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date, timedelta
from functools import cache

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfenv.base.values import line_of
from tfenv.importer.code import CodeFile, Use
from tfenv.matrix.code_knowledge import Sign
from tfenv.matrix.names import NameTable
from tfenv.matrix.unimportable import ImportStatement, Unimportable

# Later than any day, for a release that is still the newest.
NEVER = "9999-12-31"
Need = Use | Sign | ImportStatement


class Timeline:
    """Bit N stands for the Nth of ``days``, which gives each release's day, oldest first."""

    def __init__(
        self,
        table: NameTable,
        days: Mapping[Version, str] | None = None,
        unimportable: Unimportable | None = None,
    ) -> None:
        self._unimportable = unimportable
        self.table, self.days = table, days or table.published
        self.versions = list(self.days)
        self._bits = {version: 1 << index for index, version in enumerate(self.versions)}
        self.everything = (1 << len(self.versions)) - 1
        self._walked_as = [table.bit_of(version) for version in self.versions]
        self._spread = cache(self._from_walked)
        self.serving = cache(self._serving)
        self.span_of = cache(self._span_of)
        self._line_days: dict[Version, str] = {}
        for version, day in sorted(self.days.items(), key=lambda pair: pair[1]):
            self._line_days.setdefault(line_of(version), day)

    def bits_of(self, versions: Iterable[Version]) -> int:
        return sum(self._bits.get(each, 0) for each in set(versions))

    def versions_in(self, bits: int) -> list[Version]:
        return [each for index, each in enumerate(self.versions) if bits >> index & 1]

    def needs_of(self, file: CodeFile) -> dict[Need, int]:
        """What the file needs of this package that some release lacks, with its offset."""
        module = self.table.module
        if module not in file.modules:
            return {}
        signs = (pair for pair in file.signs.items() if module in pair[0].modules)
        needs: list[tuple[Need, int]] = [*file.modules[module].items(), *signs]
        if self._unimportable:
            needs += _statements_of(file, module)
        return {need: at for need, at in needs if self.serving(need) != self.everything}

    def last_day(self, version: Version) -> str:
        """The last day on which its line was the newest."""
        line, start = line_of(version), self.first_day(version)
        later = [day for each, day in self._line_days.items() if each > line and day > start]
        return days_after(min(later), -1) if later else NEVER

    def first_day(self, version: Version) -> str:
        """Of its line."""
        return self._line_days[line_of(version)]

    def _span_of(self, need: Need) -> str:
        """Which releases serve it, as the end of a sentence."""
        versions, package = self.versions_in(self.serving(need)), self.table.package
        if not versions:
            return f"no {package} has all of it"
        if versions[-1] == self.versions[-1]:
            return f"it needs {package} {line_of(versions[0])} or later"
        following = self.versions[self.versions.index(versions[-1]) + 1]
        last = (
            versions[-1] if line_of(following) == line_of(versions[-1]) else line_of(versions[-1])
        )
        if versions[0] == self.versions[0]:
            return f"it needs {package} {last} or older"
        return f"it needs {package} {line_of(versions[0])} to {last}"

    def _serving(self, need: Need) -> int:
        if isinstance(need, Sign):
            if names := [name for name in need.names if name.startswith(f"{self.table.module}.")]:
                return self._spread(self.table.having(names[0]))
            return self.bits_of(SpecifierSet(need.versions).filter(self.versions))
        if isinstance(need, ImportStatement):
            return self._taking(need)
        if need.argument is None:
            return self._spread(self.table.having(need.name))
        accepting = self.table.changing_arguments(need.name).get(need.argument, -1)
        # Where the function itself is missing, its name says so.
        return self._spread(accepting | ~self.table.having(need.name))

    def _taking(self, statement: ImportStatement) -> int:
        assert self._unimportable
        lines = statement.lines_refusing(self._unimportable, self.table)
        having = self._spread(self.table.having(statement.name))
        # Where the name itself is missing, its use says so.
        refusing = having & self.bits_of(v for v in self.versions if line_of(v) in lines)
        # One that works nowhere must not take its file out of the choice.
        return self.everything if refusing == having else self.everything & ~refusing

    def _from_walked(self, walked: int) -> int:
        return sum(1 << index for index, bit in enumerate(self._walked_as) if walked & bit)


def _statements_of(file: CodeFile, module: str) -> Iterator[tuple[ImportStatement, int]]:
    """Those that are not guarded, each with its offset."""
    for each in file.imports:
        if each.module == module and not each.is_guarded:
            yield ImportStatement(each.name, each.is_from), each.offset


def days_after(day: str, count: int) -> str:
    return day if day == NEVER else (date.fromisoformat(day) + timedelta(count)).isoformat()
