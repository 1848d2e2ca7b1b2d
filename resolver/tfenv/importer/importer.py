"""--from: a project's files and code, as versions and packages to ask for."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement

from tfenv.base.credentials import bare_address, has_credentials
from tfenv.base.errors import BadInput, did_you_mean, quote
from tfenv.base.requirements import ADDRESS, Dependency, applies_on, from_index, package_name
from tfenv.base.values import Platform, either, shortened
from tfenv.importer import versions
from tfenv.importer.code import Code, scan_code
from tfenv.importer.files import read_editable, read_source
from tfenv.importer.knowledge import load_knowledge
from tfenv.importer.model import Entry, ImportReport, Reading
from tfenv.importer.packages import PackageSorter, SortedEntries
from tfenv.matrix.model import Matrix
from tfenv.sources.mirrors import known_mirrors


class Imported(NamedTuple):
    tensorflow: str | None
    python: str | None
    origins: tuple[tuple[str, str], ...]
    needs: tuple[Dependency, ...]
    constraints: tuple[str, ...]
    indexes: tuple[str, ...]
    find_links: tuple[str, ...]
    keras: str | None
    is_snapshot: bool
    import_report: ImportReport


class Importer:
    """Reads once. ``interpret`` may then be asked under several sets of flags."""

    def __init__(
        self,
        paths: Sequence[Path],
        extras: Sequence[str],
        root: Path,
        matrix: Matrix,
        platforms: Sequence[Platform],
    ) -> None:
        self._matrix, self._platforms = matrix, platforms
        self._knowledge = load_knowledge(matrix.folder)
        self._reading = reading = Reading(root=root, base=root)
        places = []
        for path in paths:
            place = read_source(reading, path, self._has_tensorflow)
            extras = [*extras, *read_editable(reading)]
            places += [(reading.base, place)] if place else []
        self._add_groups([package_name(extra) for extra in extras])
        self._code = Code((), {})
        is_bare = not any(entry.kind in ("pip", "conda") for entry in reading.entries)
        for reading.base, place in dict.fromkeys(places):
            found = scan_code(reading, place, self._knowledge, every_import=is_bare)
            self._code = Code(self._code.signs + found.signs, found.imports | self._code.imports)
        if is_bare:
            self._add_imports(paths)
        for module, (requirement, why) in self._knowledge.undeclared.items():
            if origin := self._code.imports.get(module):
                reading.add(Entry("pip", requirement, origin.partition(",")[0]))
                reading.report(origin, f"import {module}", f"adds {requirement}, since {why}")
        self._sorted = PackageSorter(reading, self._knowledge, matrix, platforms).sort()
        self._indexes, self._find_links = self._places("index"), self._places("links")

    def interpret(self, tf: str | None, python: str | None, channels: Sequence[str]) -> Imported:
        """``tf`` and ``python`` are flags, which win over the files."""
        matrix, found = self._matrix, self._sorted
        reading = Reading(root=self._reading.root, base=self._reading.base)
        for flag, value, needs in (("tf", tf, found.tensorflow), ("python", python, found.python)):
            for need in needs if value else ():
                text = need.text if flag == "tf" else f"python{need.text}"
                reading.report(need.origin, text, f"replaced by --{flag} {value}")
        pythons = versions.allowed_pythons(reading, [] if python else found.python, matrix)
        every_python, every_release = matrix.usable_pythons, list(matrix.releases)
        if python and (line := re.fullmatch(r"3\.[0-9]+", python)):
            asked = [each for each in every_python if str(each) == line[0]]
            pythons = versions.AllowedVersions(asked or every_python, None)
        releases, wants_keras_2 = versions.AllowedVersions(every_release, None), False
        if not tf:
            about = found.tensorflow, pythons, matrix, self._platforms[0]
            releases, pythons = versions.allowed_releases(reading, *about)
            releases, wants_keras_2 = versions.narrowed_by_age(
                reading, releases, found.tensorflow, self._code
            )
        self._report_channels(reading, channels)
        origins = (("tensorflow", releases.origin), ("python", pythons.origin))
        return Imported(
            tensorflow=releases.text(every_release),
            python=pythons.text(every_python),
            origins=tuple((key, origin) for key, origin in origins if origin),
            needs=_without_repeats(found.needs),
            constraints=tuple(dict.fromkeys(need.text for need in found.constraints)),
            indexes=self._indexes,
            find_links=self._find_links,
            keras="2" if wants_keras_2 else None,
            is_snapshot=self._reading.snapshot,
            import_report=self._report(reading, found, says_release=bool(tf or releases.origin)),
        )

    def _report(self, later: Reading, found: SortedEntries, says_release: bool) -> ImportReport:
        reading = self._reading
        hashed = (entry for entry in reading.entries if entry.hashes)
        return ImportReport(
            files=tuple(dict.fromkeys(reading.files)),
            unused=tuple(reading.unused),
            changes=tuple(dict.fromkeys([*later.changes, *reading.changes])),
            signs=self._code.signs,
            cuda_pins=tuple(found.cuda),
            hashes={entry.text: entry for entry in hashed},
            says_release=says_release or bool(found.tensorflow),
        )

    def _names_tensorflow(self, entries: Sequence[Entry]) -> bool:
        return any(
            entry.kind == "conda"
            or any(applies_on(entry.text, self._platforms[0], p) for p in self._matrix.pythons)
            for entry in entries
            if entry.kind in ("pip", "conda")
            and self._knowledge.tensorflow.match(package_name(entry.text))
        )

    def _has_tensorflow(self) -> bool:
        lists = [self._reading.entries, *self._reading.groups.values()]
        return any(map(self._names_tensorflow, lists))

    def _add_groups(self, asked: list[str]) -> None:
        reading, groups = self._reading, self._reading.groups
        for name in (name for name in asked if name not in groups):
            known = f"It has: {', '.join(groups)}." if groups else "It has none."
            message = f"The project has no extra or group named {quote(name)}."
            raise BadInput("unknown-extra", message, did_you_mean(name, groups) or [known])
        taken = self._take_groups([*asked, *self._own_extras(reading.entries)], set())
        offering = [name for name in groups if self._names_tensorflow(groups[name])]
        if offering and not self._names_tensorflow(reading.entries):
            name = min(offering, key=lambda n: (len(groups[n]), not re.search("gpu|cuda", n)))
            reason = "included, since the project names TensorFlow only there"
            reading.report(groups[name][0].origin, f"the extra {name}", reason)
            self._take_groups([name], taken)
        for name in (name for name in groups if name not in taken):
            names = list(dict.fromkeys(package_name(entry.text) for entry in groups[name]))
            listed = either(shortened(names, 5), "and")
            reading.report(groups[name][0].origin, listed, f"optional; --extra {name} adds it")

    def _take_groups(self, pending: list[str], taken: set[str]) -> set[str]:
        while pending:
            if (name := pending.pop(0)) not in taken:
                taken.add(name)
                for entry in self._reading.groups.get(name, ()):
                    self._reading.add(entry)
                pending += self._own_extras(self._reading.groups.get(name, ()))
        return taken

    def _own_extras(self, entries: Sequence[Entry]) -> list[str]:
        """An extra may ask for other extras, by the project's own name."""
        own = (e.text for e in entries if package_name(e.text) in self._reading.own_names)
        parsed: list[Requirement] = list(filter(None, map(from_index, own)))
        return [package_name(extra) for each in parsed for extra in sorted(each.extras)]

    def _add_imports(self, paths: Sequence[Path]) -> None:
        """With no list of packages, well-known imports stand for one."""
        reading, knowledge, imports = self._reading, self._knowledge, self._code.imports
        if not (reading.files or imports):
            hint = "tfenv reads requirements files, environment.yml, pyproject.toml, Pipfile, "
            hint += "setup.cfg, setup.py and code."
            raise BadInput("nothing-to-read", f"There is nothing to read in {paths[0]}.", [hint])
        expected = {*sys.stdlib_module_names, *knowledge.undeclared}
        for module, origin in sorted(imports.items()):
            name = knowledge.misnamed.get(package_name(module), package_name(module))
            if name in knowledge.on_pypi or name == "tensorflow":
                reading.add(Entry("pip", name, origin.partition(",")[0]))
                reading.report(origin, f"import {module}", f"no file lists it, so {name} is added")
            elif module.isidentifier() and module not in expected:
                reason = "not a known package; add it with --with"
                reading.report(origin, f"import {module}", reason)

    def _places(self, kind: str) -> tuple[str, ...]:
        reading, places = self._reading, []
        mirrors = {m.pypi.split("/")[2] for m in known_mirrors(self._matrix.folder).values()}
        for entry in (entry for entry in reading.entries if entry.kind == kind):
            place, is_address = entry.text, "://" in entry.text
            if is_address and bare_address(place).split("/")[2] in mirrors:
                reason = "left out, as a mirror is each person's choice; see `tfenv mirrors`"
            elif not (
                ADDRESS.fullmatch(bare_address(place))
                or (not is_address and (reading.root / place).is_dir())
            ):
                reason = "left out, since it is neither a plain address nor a folder here"
            else:
                places.append(bare_address(place).partition("?")[0])
                reason = f"kept, and searched before PyPI; --without {places[-1]} takes it out"
                if has_credentials(place):
                    reason += ". Its password belongs in .netrc"
            reading.report(entry.origin, place, reason)
        return tuple(dict.fromkeys(places))

    def _report_channels(self, reading: Reading, channels: Sequence[str]) -> None:
        for entry in (entry for entry in self._reading.entries if entry.kind == "channel"):
            if entry.text not in (*channels, "nodefaults"):
                reason = "not used, since channels come only from -c and tfenv.toml"
                reading.report(entry.origin, f"the channel {entry.text}", reason)


def _without_repeats(needs: Sequence[Dependency]) -> tuple[Dependency, ...]:
    first: dict[str, Dependency] = {}
    for need in needs:
        first.setdefault(need.text, need)
    return tuple(first.values())
