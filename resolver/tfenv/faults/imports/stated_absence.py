"""An error that says in its own words that a package is not installed."""

import re

from tfenv.base.requirements import TENSORFLOW_PACKAGES
from tfenv.faults.catalogue import Finding, load_catalogue
from tfenv.faults.change import Change
from tfenv.faults.imports.package_words import NAME, first_package, patterns
from tfenv.matrix.model import Matrix

_KIND = r"(?: Python)?(?: package| library| module)?"
_NO_DISTRIBUTION = re.compile(rf"The {NAME}\S{{0,40}} distribution was not found")
# These leave no doubt that it is absent, whatever version the error goes on to suggest.
_PLAINLY: list[str | re.Pattern[str]] = [
    _NO_DISTRIBUTION,
    *patterns(
        rf"Missing optional dependency {NAME}",
        rf"No package metadata was found for {NAME}",
        rf"\b{NAME}{_KIND} (?:is |was |are |has )?not (?:been )?installed(?! or)",
    ),
]
_ASKED_FOR = patterns(
    rf"\b{NAME}{_KIND} (?:(?:needs |has )?to |must |should )?be installed",
    rf"\binstall(?: the| package| -\S{{1,12}})* {NAME}",
    rf"requires the {NAME} (?:library|package|module)",
    rf"\b{NAME} (?:Python )?(?:package|library|module) is required",
    rf"\bhave {NAME} installed",
    rf"\bhave installed(?: the)? {NAME}",
)
# The same is said of an argument, and some packages have names such as regex and schedule.
_REQUIRED = patterns(rf"\b{NAME} is required")
_OF_ARGUMENTS = ("ValueError", "TypeError", "KeyError", "AssertionError")
_COMMAND = re.compile(rf"\b(?:pip3?|conda) install(?: -\S{{1,12}})* {NAME}(\[[\w,-]{{1,40}}\])?")
_OF_ANYTHING = re.compile(
    r"(?i)(?<!as it is )not (?:been )?installed|\b(?:to|must|should) be installed"
    r"|(?:please,?|need to|have to) install\b"
    r"|\b(?:ensure|make sure)\b[^.]{1,60} (?:is|are|have) installed"
)
_OF_THE_GPU = re.compile(r"(?i)\b(?:cuda|cudnn|nvidia|gpu)\b")


def plain_absence(text: str, matrix: Matrix) -> Finding | None:
    if name := first_package(_PLAINLY, text, matrix):
        return _of_known(name, matrix)
    if found := _NO_DISTRIBUTION.search(text):
        return _not_installed(found[1], "Add it, in a version that the error names.", matrix)
    return None


def asked_extra(text: str) -> tuple[str, str] | None:
    """The package and the extra of a command such as `pip install gym[atari]`."""
    command = _COMMAND.search(text)
    return (command[1], command[2].strip("[]")) if command and command[2] else None


def implied_absence(text: str, kind: str, matrix: Matrix) -> Finding | None:
    """An error that asks for an install may also mean a version, so that is ruled out first."""
    if asked := asked_extra(text):
        package, extra = asked
        advice = "Add the package with that extra, as the error writes it."
        return _not_installed(f"a part of {package}[{extra}]", advice, matrix)
    phrases = _ASKED_FOR if kind.endswith(_OF_ARGUMENTS) else [*_ASKED_FOR, *_REQUIRED]
    if name := first_package(phrases, text, matrix):
        return _of_known(name, matrix)
    advice = "Add it. If it is there, importing it shows why it fails."
    if command := _COMMAND.search(text):
        return _not_installed(command[1], advice, matrix)
    if _OF_ANYTHING.search(text) and not _OF_THE_GPU.search(text):
        return _not_installed("something that the program needs", "Install what it names.", matrix)
    return None


def _of_known(name: str, matrix: Matrix) -> Finding | None:
    """Only this has a change, since --try must not install whatever a message names."""
    if name == "python":
        return None
    if name in TENSORFLOW_PACKAGES:
        return load_catalogue(matrix.folder).finding("tensorflow-missing")
    return _not_installed(name, f"Add {name}.", matrix).cured_by(Change((name,)))


def _not_installed(name: str, advice: str, matrix: Matrix) -> Finding:
    message = f"The error says that {name} is not installed."
    return load_catalogue(matrix.folder).finding("package-missing", message)._replace(advice=advice)
