"""--from: a project's files and code, as versions and packages to ask for."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from tfenv.base.credentials import bare_address, has_credentials
from tfenv.base.errors import BadInput
from tfenv.base.requirements import ADDRESS, Dependency, applies_on, package_name
from tfenv.base.values import Platform, line_of, text_or_none
from tfenv.importer import versions
from tfenv.importer.code import Code, CodeScanner
from tfenv.importer.files import Place, read_editable, read_source
from tfenv.importer.groups import add_groups
from tfenv.importer.history import History, read_history
from tfenv.importer.inference import Inference, Inferred
from tfenv.importer.model import Entry, ImportReport, Reading
from tfenv.importer.notes import NoteReader
from tfenv.importer.packages import PackageSorter, SortedEntries
from tfenv.importer.python_2 import python_2_gaps
from tfenv.importer.saved_model import read_saved_model
from tfenv.importer.spare import spare_needs
from tfenv.importer.supply import Supplier, with_bound
from tfenv.matrix.code_knowledge import load_code_knowledge
from tfenv.matrix.model import Matrix
from tfenv.matrix.project_knowledge import load_knowledge
from tfenv.models.files import is_model
from tfenv.sources.mirrors import known_mirrors

_WHAT_IS_READ = (
    "tfenv reads requirements files, environment.yml, pyproject.toml, Pipfile, their locks, "
    "setup.cfg, setup.py, tox.ini, a Dockerfile, a README, code and saved models."
)
_WITHOUT_A_PROJECT = "Without a project, leave out --from, and add each package with --with."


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
    inferred: tuple[Dependency, ...]
    age: str | None
    preferred_tensorflow: str | None
    preferred_python: str | None
    custom_ops: bool
    may_need_tf1: bool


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
        self._code_knowledge = load_code_knowledge(matrix.folder)
        self._reading = reading = Reading(root=root, base=root)
        places = []
        for path in paths:
            if is_model(path):
                read_saved_model(reading, path, matrix)
                continue
            place = read_source(reading, path, self._has_tensorflow)
            extras = [*extras, *read_editable(reading)]
            places += [place] if place else []
        add_groups(reading, [package_name(extra) for extra in extras], self._names_tensorflow)
        history = self._history(places)
        self._code = self._read_code_and_notes(list(dict.fromkeys(places)))
        if not (reading.files or any(file.imports for file in self._code.files)):
            message = f"There is nothing to read in {paths[0]}."
            raise BadInput("nothing-to-read", message, [_WHAT_IS_READ, _WITHOUT_A_PROJECT])
        self._has_list = reading.has_packages
        self._sorted = self._sort(reading)
        self._indexes, self._find_links = self._places("index"), self._places("links")
        self._python_2_gaps, self._python_2_warning = python_2_gaps(self._code)
        self._switch = self._code.origin_of_word(self._code_knowledge.keras_2_switch)
        self._custom_ops = self._has_custom_ops()
        self._offered = self._sort_offered()
        tested = [Dependency(entry.text, entry.origin) for entry in reading.tested]
        about = self._sorted, tested, self._code_knowledge, matrix
        self._inference = Inference(self._code, history, *about)

    def interpret(
        self,
        tf: str | None,
        python: str | None,
        channels: Sequence[str],
        asked_releases: Sequence[Version] = (),
        may_move: bool = False,
        keras: str | None = None,
    ) -> Imported:
        """``tf``, ``python`` and ``keras`` are flags, which win over the files.

        ``tf`` allows the ``asked_releases``.
        With ``may_move``, pins that contradict each other give way.
        """
        matrix, found, reading = self._matrix, self._sorted, self._reading.scratch()
        for flag, value, needs in (("tf", tf, found.tensorflow), ("python", python, found.python)):
            for need in needs if value else ():
                text = need.text if flag == "tf" else f"python{need.text}"
                reading.report(need.origin, text, f"replaced by --{flag} {value}")
        pythons = versions.allowed_pythons(
            reading, [] if python else found.python, matrix, may_move
        )
        every_python, every_release = matrix.usable_pythons, list(matrix.releases)
        if python and (line := re.fullmatch(r"3\.[0-9]+", python)):
            asked = [each for each in every_python if str(each) == line[0]]
            pythons = versions.AllowedVersions(asked or every_python, None)
        releases = versions.AllowedVersions(list(asked_releases) or every_release, None)
        if not tf:
            about = found.tensorflow, pythons, matrix, self._platforms[0]
            releases, pythons = versions.allowed_releases(reading, *about, may_move)
        inferred = self._inference.infer(reading, releases, is_asked=bool(tf), keras_2=keras == "2")
        releases = releases if tf else inferred.releases
        packages = found.needs
        if may_move:
            pythons = versions.fitting_python(reading, pythons, releases, matrix)
            packages = [versions.working_version(reading, need, matrix) for need in packages]
        spare = spare_needs(found, self._code, matrix) if may_move else {}
        self._report_channels(reading, channels)
        supplied = self._inferred_needs(reading, inferred)
        report = self._report(reading, inferred, is_asked=bool(tf))
        first_choice = inferred.line or releases.versions[-1]
        origins = (("tensorflow", releases.origin), ("python", pythons.origin))
        return Imported(
            tensorflow=None if tf else releases.text(every_release),
            python=pythons.text(every_python),
            origins=tuple((key, origin) for key, origin in origins if origin),
            needs=_without_repeats([need for need in packages if need not in spare]),
            constraints=tuple(dict.fromkeys(need.text for need in found.constraints)),
            indexes=self._indexes,
            find_links=self._find_links,
            keras="2" if inferred.keras_2 else None,
            is_snapshot=self._reading.snapshot,
            inferred=(*supplied, *_without_repeats([spare[n] for n in packages if n in spare])),
            age=inferred.age,
            preferred_tensorflow=text_or_none(inferred.line),
            preferred_python=None if python else text_or_none(inferred.python),
            custom_ops=self._custom_ops,
            may_need_tf1=first_choice.major == 1 or not report.says_release,
            import_report=report,
        )

    def _history(self, places: Sequence[Place]) -> History:
        if not places:
            return History(None, None, is_whole=False)
        base, root = places[0].base, self._reading.root
        homes = root if base.is_relative_to(root) else base
        paths = (homes / name for name in self._reading.files)
        lists = [path.relative_to(base).as_posix() for path in paths if path.is_relative_to(base)]
        return read_history(base, lists)

    def _read_code_and_notes(self, places: Sequence[Place]) -> Code:
        reading, code = self._reading, Code([], [])
        scanner = CodeScanner(reading, self._code_knowledge, self._matrix.folder)
        scanned: dict[Path, Code] = {}
        for place in places:
            reading.base = place.base
            if place.code not in scanned:
                found = scanned[place.code] = scanner.scan(place.code)
                code = Code(code.files + found.files, code.cuda + found.cuda)
            NoteReader(reading, self._knowledge, scanned[place.code]).read(place.notes)
        return code

    def _sort(self, reading: Reading) -> SortedEntries:
        return PackageSorter(reading, self._knowledge, self._matrix, self._platforms).sort()

    def _has_custom_ops(self) -> bool:
        origin = self._code.origin_of_word("load_op_library") if self._code.cuda else None
        if origin:
            reason = "is a CUDA operation, so nvcc and a C++ compiler are added on Linux"
            self._reading.report(
                origin, self._code.cuda[0], f"{reason}; --no-custom-ops leaves them out"
            )
        return bool(origin)

    def _sort_offered(self) -> list[Dependency]:
        optional = self._reading.scratch()
        optional.entries = self._reading.offered
        return self._sort(optional).needs

    def _supply(self, reading: Reading, line: Version) -> list[Dependency]:
        supplier = Supplier(reading, self._code_knowledge, self._sorted.needs, self._offered, line)
        supplier.add_imports(self._code, self._has_list, self._matrix.companions)
        supplier.add_for_names(self._code)
        supplier.add_extensions(self._reading.to_compile, self._platforms == (Platform.LINUX,))
        supplier.add_programs(self._code)
        return supplier.added

    def _inferred_needs(self, reading: Reading, inferred: Inferred) -> tuple[Dependency, ...]:
        needs = self._supply(reading, inferred.line or line_of(inferred.releases.versions[-1]))
        switch = self._code_knowledge.keras_2_switch
        for bound in inferred.bounds:
            needs = with_bound(needs, bound)
            evidence, _, origin = bound.origin.rpartition(" in ")
            reading.report(origin, evidence, f"means {bound.text}")
        first_with_tf_keras = self._matrix.companions["tf-keras"][0].made_for[0]
        is_listed = any(need.name == "tf-keras" for need in (*needs, *self._sorted.needs))
        if self._switch and not is_listed and inferred.releases.versions[-1] >= first_with_tf_keras:
            needs = [*needs, Dependency("tf-keras", f"{switch} in {self._switch}")]
            reading.report(self._switch, switch, "adds tf-keras")
        return tuple(needs)

    def _report(self, later: Reading, inferred: Inferred, is_asked: bool) -> ImportReport:
        reading, found = self._reading, self._sorted
        hashed = (entry for entry in reading.entries if entry.hashes)
        has_ceiling = inferred.releases.versions[-1] != max(self._matrix.releases)
        says_release = is_asked or found.tensorflow or has_ceiling or inferred.line
        is_only_code = not self._has_list and any(
            "tensorflow" in f.modules for f in self._code.files
        )
        return ImportReport(
            files=tuple(dict.fromkeys(reading.files)),
            unused=tuple(reading.unused),
            changes=tuple(dict.fromkeys([*later.changes, *reading.changes])),
            signs=tuple(inferred.signs),
            cuda_pins=tuple(found.cuda),
            hashes={entry.text: entry for entry in hashed},
            says_release=bool(says_release or is_only_code),
            gaps=(*self._python_2_gaps, *inferred.gaps),
            warnings=(("python-2", self._python_2_warning),) if self._python_2_warning else (),
            lookups=partial(self._code.lookups, self._code_knowledge.other_frameworks),
            layer_gaps=self._inference.layer_gaps,
            variables={self._code_knowledge.keras_2_switch: "1"} if self._switch else {},
            last_line=inferred.last_line,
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
