"""Where a build lacks what a project's code uses, finding a package or a version that has it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.version import Version

from tfenv.base.errors import OperationFailed
from tfenv.base.progress import Progress
from tfenv.base.requirements import Dependency, name_of_info_folder, package_name
from tfenv.base.values import line_of
from tfenv.engines.uv import Uv
from tfenv.importer.library_fit import short
from tfenv.importer.model import Lookup
from tfenv.lock.locked import Locked
from tfenv.matrix.code_knowledge import load_code_knowledge
from tfenv.matrix.names import covered_modules, name_table
from tfenv.prefix.prefix import Prefix
from tfenv.request.spec import ADDED, CHECKED, Request
from tfenv.verify.project_check import Missing, ProjectChecker

_MOST_VERSIONS_TRIED = 8
_MOST_PACKAGES_SEARCHED = 3
# The paths under which a package's errors name its public modules.
_INNER_PATHS = re.compile(
    r"\.(_api\.v[12]|api\._v[12]\.keras|api|_tf_keras\.keras)\b|(?<=^tensorflow)_core"
)


class CandidateFinder:
    def __init__(
        self, locked: Locked, prefix: Prefix, checker: ProjectChecker, uv: Uv, progress: Progress
    ) -> None:
        self._locked, self._prefix, self._checker = locked, prefix, checker
        self._uv, self._progress = uv, progress
        self._request, self._folder = locked.request, locked.request.matrix.folder
        self._knowledge = load_code_knowledge(self._folder)
        self._installed = {package.name: package.version for package in locked.section().pip}
        self._searched: set[str] = set()

    def amended(self, missing: Sequence[Missing], lookups: Sequence[Lookup]) -> Request | None:
        """The request with what would supply these names, or None if nothing is known to."""
        spec, found = self._request.spec, dict[str, Dependency]()
        for each in missing:
            text = self._known_remedy(each) or self._other_version(each, lookups)
            if text and text not in (need.text for need in spec.needs):
                found.setdefault(package_name(text), Dependency(text, f"{CHECKED} {each.name}"))
        if not found:
            return None
        for need in found.values():
            self._progress.remark(f"Trying {need.text}, since {need.origin}.")
        kept = [need for need in spec.inferred if need.name not in found]
        return replace(self._request, spec=replace(spec, inferred=(*kept, *found.values())))

    def _known_remedy(self, missing: Missing) -> str | None:
        """For what a package needs in its turn. The project's own names were weighed already."""
        module = (missing.lacks or missing.module).partition(".")[0]
        if module == missing.module:
            return None
        if module == missing.lacks and module not in self._knowledge.other_frameworks:
            return next(iter(self._knowledge.providers.get(module, ())), None)
        if module not in covered_modules(self._folder):
            return None
        name = _INNER_PATHS.sub("", str(missing.lacks))
        # TensorFlow's release follows from its Keras.
        name = re.sub(r"^tensorflow\.keras\b", "keras", name)
        table = name_table(self._folder, name.partition(".")[0])
        if table.module == "tensorflow" or not self._is_free(table.package):
            return None
        installed, versions = Version(self._installed[table.package]), list(table.published)
        having = [each for each in versions if table.having(name) & table.bit_of(each)]
        if not having or installed in having:
            return None
        if having[0] > installed:
            return f"{table.package}>={having[0]}"
        last = max(each for each in having if each < installed)
        return f"{table.package}<{short(versions[versions.index(last) + 1], last)}"

    def _other_version(self, missing: Missing, lookups: Sequence[Lookup]) -> str | None:
        """Tries the package's neighbouring lines, each in a folder of its own, nearest first."""
        package = self._owner(missing.module)
        if (
            not package
            or package in self._searched
            or len(self._searched) >= _MOST_PACKAGES_SEARCHED
        ):
            return None
        self._searched.add(package)
        own = [e for e in lookups if e.is_main and e.name.partition(".")[0] == missing.module]
        self._progress.step(f"Looking for a version of {package} that has {missing.name}")
        undecided = []
        for version in list(self._neighbours(package))[:_MOST_VERSIONS_TRIED]:
            with TemporaryDirectory(prefix="tfenv-") as folder, suppress(OperationFailed):
                self._uv.unpack(f"{package}=={version}", self._prefix.python, Path(folder))
                if not (left := self._checker.check(own, [Path(folder)]).missing):
                    return f"{package}=={version}"
                if all(
                    _lacks_another_package(each) and each.lacks != missing.lacks for each in left
                ):
                    undecided.append(f"{package}=={version}")
        # It was tried without its own requirements, so only a build can tell.
        return next(iter(undecided), None)

    def _owner(self, module: str) -> str | None:
        """The package that may move and holds this module, unless the table of names covers it."""
        if module in covered_modules(self._folder):
            return None
        for site in self._prefix.site_folders:
            for record in site.glob("*.dist-info/RECORD"):
                if re.search(rf"(?m)^{module}(/|\.)", record.read_text(encoding="utf-8")):
                    name = name_of_info_folder(record.parent)
                    return name if self._is_free(name) else None
        return None

    def _is_free(self, package: str) -> bool:
        spec = self._request.spec
        own = [need for need in spec.needs if need.name == package and need not in spec.inferred]
        is_held = any(need.origin == ADDED or re.search("==|@", need.text) for need in own)
        return package in self._installed and not is_held

    def _neighbours(self, package: str) -> Iterator[Version]:
        """The last release of each other line that has a wheel here, older and newer by turns."""
        usable = self._locked.wheel_target(self._locked.section()).tag_ranks()
        listing = self._uv.listings.of([package])[package]
        has_wheels = any(each.is_compiled for each in listing)
        fitting = (e.version for e in listing if e.has_wheel(usable) or not has_wheels)
        lines = {line_of(version): version for version in fitting if not version.is_prerelease}
        installed = Version(self._installed[package])
        older = [version for version in reversed(lines.values()) if version < installed]
        newer = [version for version in lines.values() if version > installed]
        # Most names go with a new first number, which may be many lines back.
        older[1:1] = [version for version in older if version.major < installed.major][:1]
        pairs = zip_longest(dict.fromkeys(older), newer)
        return (version for pair in pairs for version in pair if version)


def _lacks_another_package(missing: Missing) -> bool:
    return missing.error.startswith("ModuleNotFound") and "." not in (missing.lacks or ".")
