"""Why an installer finds no such package or version, answered from the matrix."""

import re
import sys
from collections.abc import Sequence

from packaging.version import Version

from tfenv.base.requirements import TENSORFLOW_PACKAGES
from tfenv.base.values import Platform, either, line_of, shell_word
from tfenv.faults.catalogue import Finding, load_catalogue
from tfenv.faults.change import Change
from tfenv.faults.facts import Facts
from tfenv.faults.log_knowledge import load_log_knowledge
from tfenv.faults.refusals import Unavailable
from tfenv.matrix.code_knowledge import load_code_knowledge
from tfenv.matrix.model import Build, Matrix
from tfenv.matrix.project_knowledge import load_knowledge
from tfenv.matrix.spans import span_text

_PREVIEW = re.compile(r"==(\d+(?:\.\d+){1,2})[.-]?(?:a|b|rc|alpha|beta)\d*")
_NOTHING_FROM_A_MIRROR = re.compile(r"^(?=.*Looking in indexes).*\(from versions: (?:none)?\)")
_LISTED_WITH_LABELS = re.compile(r"\(from versions: [^)+]{0,4000}\+")
_ABOUT_PYTHON = re.compile(r"(?i)different python|requires[- ]python|matching Python|Python ABI")


def unavailable_cause(missing: Unavailable, text: str, facts: Facts, matrix: Matrix) -> Finding:
    """``text`` is the installer's report, on one line."""
    return _Search(text, facts, matrix).why_none(missing)


class _Search:
    def __init__(self, text: str, facts: Facts, matrix: Matrix) -> None:
        self._text, self._facts, self._matrix = text, facts, matrix
        self._finding = load_catalogue(matrix.folder).finding
        self._logs = load_log_knowledge(matrix)

    def why_none(self, missing: Unavailable) -> Finding:
        is_depended_on = re.search(rf"depends on {re.escape(missing.name)}\b", self._text)
        if missing.name in self._logs.platform_builds and is_depended_on:
            return self._finding("wheel-metadata-differs-by-platform")
        if finding := self._of_wrong_name(missing) or self._of_other_system(missing):
            return finding
        if finding := self._of_withdrawn_preview(missing) or self._of_other_source(missing):
            return finding
        if system := self._logs.platform_builds.get(missing.name):
            message = (
                f"The installer finds no {missing}. It is only for {system}, and some Pythons."
            )
            finding = self._finding("no-wheel-for-python", message)
            return finding._replace(
                advice="Ask for tensorflow, which brings it where it is needed."
            )
        if missing.name in TENSORFLOW_PACKAGES:
            return self._with_doubt_of_index(self._why_no_tensorflow(missing))
        return self._with_doubt_of_index(self._why_no_other(missing))

    def _with_doubt_of_index(self, finding: Finding) -> Finding:
        """pip does not report an index that answers with an error, such as 403 or 503."""
        if not _NOTHING_FROM_A_MIRROR.search(self._text):
            return finding
        doubt = "pip lists no version at all, as it also does when the index refuses to answer."
        test = "`pip install -vv` shows the index's answer."
        return finding._replace(message=f"{finding.message} {doubt} {test}")

    def _why_no_other(self, missing: Unavailable) -> Finding:
        has = f" The last that it sees is {missing.listed[-1]}." if missing.listed else ""
        message = f"The installer finds no {missing} for this Python and platform.{has}"
        # With wheels here both before and after it, that version was never there or is withdrawn.
        pins = re.findall(r"==(\d+(?:\.\d+)*)", str(missing.versions)) if missing.listed else []
        is_passed_over = any(missing.listed[0] < Version(v) < missing.listed[-1] for v in pins)
        if self._logs.is_companion(missing.name) and not is_passed_over:
            finding = self._finding("companion-no-wheel-for-platform", message)
            return finding._replace(command="tfenv create --from .")
        if missing.is_of_conda:
            message = f"The channels have no {missing} for this platform."
            advice = "Check its name, which may differ from pip's. Or take it from PyPI."
            finding = self._finding("package-unavailable", message)
            return finding._replace(advice=advice, command=Change().command())
        code = "no-wheel-for-python" if _ABOUT_PYTHON.search(self._text) else "package-unavailable"
        return self._finding(code, message)._replace(command="tfenv create --from .")

    def _of_withdrawn_preview(self, missing: Unavailable) -> Finding | None:
        """The final release has wheels for this Python, so the Python is not at fault."""
        found = _PREVIEW.fullmatch(str(missing.versions))
        if not found or Version(found[1]) not in missing.listed:
            return None
        message = f"{missing} was a preview, and the index no longer has it."
        finding = self._finding("package-unavailable", message)
        return finding._replace(advice=f"Ask for {found[1]}.", command=Change().command())

    def _of_other_source(self, missing: Unavailable) -> Finding | None:
        """Lists for pip often name what only conda, or a maker's own index, has."""
        is_cuda = load_knowledge(self._matrix.folder).cuda.match(missing.name)
        if missing.is_of_conda or missing.name.startswith("nvidia-"):
            return None
        label = re.search(r"\+\w+", str(missing.versions))
        if missing.name == "python" or (is_cuda and not missing.listed):
            message = f"The installer finds no {missing}. That is the name of a package of conda."
            advice = "Leave it out of the list, or let tfenv read the list."
        elif label and not _LISTED_WITH_LABELS.search(self._text):
            message = f"PyPI has no {missing}. A {label[0]} build is in its maker's own index."
            advice = f"Add that index with --extra-index-url, or leave out {label[0]}."
        else:
            return None
        finding = self._finding("package-unavailable", message)
        return finding._replace(advice=advice, command=Change().command())

    def _of_wrong_name(self, missing: Unavailable) -> Finding | None:
        """People ask pip for what they import."""
        if missing.listed or missing.is_of_conda:
            return None
        providers = load_code_knowledge(self._matrix.folder).providers
        names = next((v for k, v in providers.items() if k.lower() == missing.name), None)
        if names and not any(missing.name in each for each in providers.values()):
            change = Change((names[0],))
            message = f"{missing.name} is the name of a module, and not of its package."
            finding = self._finding("package-unavailable", message)
            advice = f"That module comes in the package {names[0]}."
            return finding._replace(advice=advice).cured_by(change)
        if missing.name in sys.stdlib_module_names:
            finding = self._finding("package-unavailable", f"{missing.name} is a part of Python.")
            return finding._replace(advice="Leave it out of the list.", command=None)
        return None

    def _of_other_system(self, missing: Unavailable) -> Finding | None:
        """pip freeze and conda's export list all that was installed, needed or not."""
        if not str(missing.versions).startswith("==") or self._logs.is_companion(missing.name):
            return None
        known = load_knowledge(self._matrix.folder)
        reasons = (
            *(why for names, why in known.left_out if names.match(missing.name)),
            *(
                f"it is only for {at}"
                for names, _, at in known.only_on
                if names.match(missing.name)
            ),
        )
        if not reasons:
            return None
        message = f"The installer finds no {missing}. The list need not name it: {reasons[0]}."
        finding = self._finding("foreign-platform-export", message)
        return finding._replace(advice="Leave it out, as tfenv does.", command=Change().command())

    def _why_no_tensorflow(self, missing: Unavailable) -> Finding:
        if f"Because {missing.name} was not found in the package registry" in self._text:
            return self._finding("not-found", f"The index has no {missing.name} at all.")
        if missing.is_only_named:
            message = f"The installer finds no {missing} of the project's versions for this Python."
            finding = self._finding("no-wheel-for-python", message)
            return finding._replace(command=Change().command())
        asked, listed = list(missing.versions.filter(self._matrix.releases)), missing.listed
        if not asked:
            first, last = min(self._matrix.releases), max(self._matrix.releases)
            message = f"The installer finds no {missing}. tfenv knows {first} to {last}."
            advice = "Ask for a release that exists, or let tfenv take the nearest for the project."
            finding = self._finding("no-wheel-for-python", message)
            return finding._replace(advice=advice, command=Change().command())
        release = self._as_flag(asked) if missing.versions else None
        if missing.is_of_conda:
            message = f"The channels have no {missing} for this platform."
            finding = self._finding("no-wheel-for-python", message, release)
            return finding._replace(advice="Take it from PyPI, with the Python that it needs.")
        last_old = self._logs.last_for_old_pip
        if listed and listed[-1] == last_old < asked[0]:
            return self._old_pip(listed, release)
        builds = self._builds(asked)
        if not builds:
            message = f"{missing} was not published for this system."
            return self._finding("no-wheel-for-python", message)
        pythons = sorted({python for build in builds for python in build.pythons})
        here = [self._facts.python] if self._facts.python else self._pythons_with(listed)
        if glibc := self._needed_glibc(builds, listed, here):
            message = f"{missing} needs glibc {glibc}, and this system seems to have an older one."
            return self._finding("glibc-too-old", message)
        span = span_text(pythons, self._matrix.pythons)
        message = f"{missing} has wheels for 64-bit Python {span}."
        if here and not set(here) & set(pythons):
            source = "This is" if self._facts.python else "The versions that pip lists are those of"
            message += f" {source} Python {either([str(each) for each in here])}."
        elif here:
            message += " This Python has such a version, so it may be 32-bit, or for another"
            message += " processor, or its pip may be too old."
        elif missing.versions or listed:
            message += " The log does not show which Python this is."
        else:
            message = "The installer sees no release of TensorFlow, as with a 32-bit Python or a"
            message += f" new one. The newest release that tfenv knows takes up to {pythons[-1]}."
        return self._finding("no-wheel-for-python", message, release)

    def _as_flag(self, asked: Sequence[Version]) -> str:
        """With no upper bound the solver chooses, since the newest may not suit the machine."""
        first, last = line_of(asked[0]), line_of(asked[-1])
        is_open = first < last and asked[-1] == max(self._matrix.releases)
        return shell_word(f">={first}") if is_open else str(last)

    def _old_pip(self, listed: Sequence[Version], release: str | None) -> Finding:
        """PyPI has every release for a PC, so a list with gaps may be another index's."""
        finding = self._finding("pip-too-old", release=release)
        if all(each in listed for each in self._matrix.releases if listed[0] < each < listed[-1]):
            return finding
        other = "Or the index is one for another processor, as on a Raspberry Pi, and ends there."
        return finding._replace(message=f"{finding.message} {other}")

    def _builds(self, releases: Sequence[Version]) -> list[Build]:
        system = (self._facts.platform or Platform.LINUX).markers["platform_system"]
        return [
            build
            for release in releases
            for build in self._matrix.releases[release].builds
            if build.source == "pip" and build.platform.markers["platform_system"] == system
        ]

    def _pythons_with(self, listed: Sequence[Version]) -> list[Version]:
        """The first release that pip lists tells which Python it looks for."""
        first: dict[Version, Version] = {}
        for release in self._matrix.releases:
            for build in self._builds([release]):
                first = dict.fromkeys(build.pythons, line_of(release)) | first
        return sorted(
            python for python, line in first.items() if listed and line == line_of(listed[0])
        )

    def _needed_glibc(
        self, builds: Sequence[Build], listed: Sequence[Version], here: Sequence[Version]
    ) -> Version | None:
        """Where the Python fits, and the list ends just where the wheels need a newer glibc."""
        floor = min((build.glibc for build in builds if build.glibc), default=None)
        if tag := re.search(
            r"matching platform tag[^`]{0,20}`manylinux_2_(\d{1,3})_x86", self._text
        ):
            return floor if floor and Version(f"2.{tag[1]}") < floor else None
        seen = self._builds([each for each in listed[-1:] if each in self._matrix.releases])
        fits = any(python in build.pythons for build in builds for python in here)
        is_lower = floor and seen and all(build.glibc and build.glibc < floor for build in seen)
        return floor if fits and is_lower else None
