"""What an installer was asked for, read from the refusals of pip, uv, Poetry, conda and mamba."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

_NAME = r"(?P<name>[A-Za-z][\w.-]{0,60})(?:\[[\w,-]{0,60}\])?(?:\{[^}]{0,200}\})?"
_VERSIONS = r"(?P<versions>(?: ?\(?(?:[=<>~!]=?|\^)=? ?\d[\w.*+]{0,20},?){0,4})"
_UNAVAILABLE = [
    re.compile(pattern)
    for pattern in (
        rf"satisf(?:y|ies) the requirement {_NAME}{_VERSIONS}",
        rf"No matching distribution found for {_NAME}{_VERSIONS}",
        rf"Distribution `{_NAME}{_VERSIONS}.{{0,300}}? can't be installed",
        rf"\b{_NAME}{_VERSIONS} (?:has|have) no (?:usable )?wheels",
        rf"(?:there is no version of|there are no versions of|no versions of) {_NAME}{_VERSIONS}"
        r"(?! match >)",
        rf"installation candidates for {_NAME}(?: \((?P<versions>[\d.]{{1,12}})\))?",
        rf"(?:from current|missing in current [\w-]{{1,20}}) channels: - {_NAME}{_VERSIONS}",
        rf"\b{_NAME}{_VERSIONS}.{{0,20}}? does not exist \(perhaps",
        rf"Because {_NAME}{_VERSIONS} was not found in the",
        rf"nothing provides (?:requested )?{_NAME}{_VERSIONS}",
    )
]
# conda's build strings end with a hash and a number, as in py39h06a4308_0.
_EXACT_BUILD = re.compile(
    r"(?:requested|-|─) ([A-Za-z_][\w.-]{0,60}) ?==?[\w.]{1,20}[= ]\w{0,20}h[0-9a-f]{7}_\w"
)
_LISTED = re.compile(r"\(from versions: ([^)]{0,4000})")
_NEED = rf"{_NAME}(?P<versions>(?: ?\(?[=<>~!]=? ?\d[\w.*+]{{0,20}},?){{1,9}})"
_WHO = (
    r"(?P<who>[A-Za-z][\w.-]{0,60})(?:\[[\w,-]{0,60}\])?(?: |==| \()(?P<version>\d[\w.+]{0,20})\)?"
)
_DEPENDS = re.compile(rf"\b{_WHO} (?:requires|has requirement|depends on) {_NEED}")
# In mamba's tree, a need stands below the package that has it.
_BRANCH = re.compile(
    rf"(?<![\w.-])(?P<who>[A-Za-z][\w.-]{{0,60}}) \[?=*(?P<version>\d[\w.]{{0,20}})[^─]{{0,400}}?"
    rf"requires?[ │]{{1,40}}[└├]─ {_NEED}[^─,]{{0,60}}, which conflicts"
)
# And in the lists of conda's older solver, after an arrow.
_ARROW = re.compile(
    r"(?<![\w.-])(?P<who>[A-Za-z][\w.-]{0,60})=+(?P<version>\d[\w.]{0,20})\S{0,60} -> "
    r"(?P<name>[A-Za-z][\w.-]{0,60})\[version='(?P<versions>[^'|]{1,60})"
)
_ABSENT = re.compile(
    rf"\b{_WHO} requires {_NAME}\S{{0,80}}(?:; [^,]{{1,120}},)? which is not installed"
)
_CLASHING_PYTHON = re.compile(r"to be in conflict ?:.{0,300}?(?<!\S)- ?python[ =]{1,2}(\d\.\d+)")
_BUILT = re.compile(
    r"(?:Failed building wheel for|Could not build wheels for|Failed to build)"
    r" [`']?([A-Za-z][\w.-]{0,60})"
    r"|setup\.py install for ([A-Za-z][\w.-]{0,60}) did not run"
)
_STEP_FAILED = re.compile(
    r"(?:Building wheel|setup\.py (?:install|bdist_wheel)) for ([A-Za-z][\w.-]{0,60})"
    r"(?: \([\w. ]{1,20}\))?(?: \.\.\. \S{0,9}|: finished with status ')error"
)
_BUILD_FOLDER = re.compile(r"pip-(?:install|build)-\w{1,12}[/\\]+([A-Za-z][A-Za-z\d.-]{0,60})[/\\]")
_COLLECTED = re.compile(r"Collecting ([A-Za-z][\w.-]{0,60})")
_BUILD_FAILED = re.compile(
    r"subprocess-exited-with-error|metadata-generation-failed|egg_info\"? failed"
    r"|_impl\.Backend\w+|wrappers\.Backend\w+|Command errored out|failed with error code"
)


class Unavailable(NamedTuple):
    """``listed`` are the versions that pip did see."""

    name: str
    versions: SpecifierSet
    listed: tuple[Version, ...]

    def __str__(self) -> str:
        return f"{self.name}{self.versions}"


class Dependence(NamedTuple):
    package: str
    version: str
    needs: str
    versions: str

    def __str__(self) -> str:
        return f"{self.package} {self.version} needs {self.needs}{self.versions}"


def unavailable(text: str) -> Unavailable | None:
    """``text`` is on one line, here and below."""
    for pattern in _UNAVAILABLE:
        if matches := list(pattern.finditer(text)):
            found = matches[-1]
            listed = "".join(_LISTED.findall(text, found.end())[:1])
            finals = re.findall(r"(?<![\w.])\d{1,4}(?:\.\d{1,4}){1,3}(?![\w.])", listed)
            name = canonicalize_name(found["name"].rstrip("."))
            return Unavailable(name, _specifier(found["versions"] or ""), (*map(Version, finals),))
    return None


def exact_builds(text: str) -> list[str]:
    """The packages that conda was asked for with a build string."""
    return list(dict.fromkeys(_EXACT_BUILD.findall(text)))


def dependences(text: str) -> Iterator[Dependence]:
    """Those of packages that are absent are no conflict, and are left out."""
    text = _ABSENT.sub("", text)
    for found in (*_DEPENDS.finditer(text), *_BRANCH.finditer(text), *_ARROW.finditer(text)):
        versions = re.sub(r"[ (]", "", found["versions"]).rstrip(",.")
        yield Dependence(
            canonicalize_name(found["who"]).removesuffix("-base"),
            found["version"],
            canonicalize_name(found["name"]),
            versions,
        )


def clashing_python(text: str) -> str | None:
    """The Python that conda 4 names as one side of a conflict."""
    found = _CLASHING_PYTHON.search(text)
    return found and found[1]


def absent_dependence(text: str) -> Dependence | None:
    found = _ABSENT.search(text)
    return found and Dependence(found["who"], found["version"], found["name"], "")


def failed_build(text: str) -> str | None:
    """The package whose source did not compile."""
    names = ["".join(found) for found in _BUILT.findall(text)] or _STEP_FAILED.findall(text)
    if not names and (failed := _BUILD_FAILED.search(text)):
        names = _BUILD_FOLDER.findall(text) or _COLLECTED.findall(text, 0, failed.start())[-1:]
    return canonicalize_name(names[0]) if names else None


def _specifier(text: str) -> SpecifierSet:
    text = re.sub(r"[ (]", "", text).strip(",.").replace("^", ">=")
    try:
        return SpecifierSet(re.sub(r"^=?(?=\d)", "==", text))
    except InvalidSpecifier:
        return SpecifierSet()
