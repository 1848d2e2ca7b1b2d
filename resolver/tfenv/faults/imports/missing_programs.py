"""A program or a library outside Python that the code needs, and that is not there."""

import re
from collections.abc import Sequence

from tfenv.base.requirements import CONDA
from tfenv.base.values import Platform
from tfenv.faults.catalogue import Finding, load_catalogue
from tfenv.faults.change import Change
from tfenv.faults.parsing.facts import Facts
from tfenv.faults.parsing.failure import Raised
from tfenv.faults.parsing.shell_errors import SHELL_ERROR, unfound_program
from tfenv.matrix.model import Matrix
from tfenv.matrix.system_packages import SystemPackage, load_system_packages

_STARTS_PROGRAMS = re.compile(r"[\\/]subprocess\.py$")
_NOT_FOUND = re.compile(r"\[(?:Errno|WinError) 2\][^'\"]*(?:['\"]([^'\"]{1,200})['\"])?")
_ABSENT_LIBRARY = re.compile(r"\b(lib[\w+.-]{1,60}\.so[\d.]{0,12}): cannot open shared object")
# Only these may stand between a name and the words that say it is absent. After any other
# word, something else is absent, such as one of FFmpeg's encoders.
_BETWEEN = (
    r"(?:[ '\"`()]{1,3}(?:a|the|s|real|installation|of|shared|library|executables?|binary"
    r"|program|file|is|was|are)\b){0,4}[ '\"`()]{1,4}"
)
_NAME = r"(?<![\w./\\-])([a-z]{1,20})(?![\w/\\-]|\.\w)"
_SAID_ABSENT = (
    rf"(?:(?:unable to|cannot|can't|could ?n[o']t|failed to) (?:find|locate)|found neither)"
    rf"{_BETWEEN}{_NAME}(?= *(?:$|[^\w ]|(?:shared |on |in |nor |executable|binary|library)))",
    rf"{_NAME}{_BETWEEN}(?:not (?:found|installed|available)|could not be found)",
    rf"\bno {_NAME}{_BETWEEN}(?:\(\S{{1,40}}\) )?found",
)
_OF_IMPORTS = ("ImportError", "ModuleNotFoundError")
_NO_MODULE = re.compile("executable|binary|program|library")
_OF_WINDOWS_SHELLS = re.compile("is not recognized|不是内部")


def missing_program_cause(raised: Raised, facts: Facts, matrix: Matrix) -> Finding | None:
    packages = load_system_packages(matrix.folder)
    if raised.kind == SHELL_ERROR:
        is_windows = bool(_OF_WINDOWS_SHELLS.search(raised.message))
        finding = _of_program(unfound_program(raised.message), is_windows, matrix)
        return finding._replace(is_certain=False)
    is_started = any(_STARTS_PROGRAMS.search(frame.path) for frame in raised.frames[-1:])
    if is_started and (found := _NOT_FOUND.match(raised.first_line)):
        # A path with folders is more likely the project's own script, or its working folder.
        if found[1] and re.search(r"[\\/ ]", found[1]):
            return None
        return _of_program(found[1], facts.platform is Platform.WINDOWS, matrix)
    if package := _with_absent_library(raised, packages) or _said_absent(raised, packages):
        message = f"The code needs {package.title}, which is not a part of Python and is not found."
        return _with_package(package, message, matrix)
    return None


def absent_library(text: str) -> str | None:
    """The file that Linux's loader says it cannot find."""
    found = _ABSENT_LIBRARY.search(text)
    return found[1] if found else None


def known_programs(matrix: Matrix) -> set[str]:
    return {name for each in load_system_packages(matrix.folder) for name in each.programs}


def _of_program(name: str | None, is_windows: bool, matrix: Matrix) -> Finding:
    finding = load_catalogue(matrix.folder).finding
    if name == "nvidia-smi":
        return finding("driver-missing", "The code runs nvidia-smi, which comes with the driver.")
    message = f"The code runs {f'the program {name}' if name else 'a program'}, which is not found."
    holders = (each for each in load_system_packages(matrix.folder) if name in each.programs)
    package = next(holders, None)
    if package and not (is_windows and package.is_of_unix):
        return _with_package(package, message, matrix)
    advice = "Install it, or put its folder on the PATH."
    if package:
        advice = "It is a program of Linux. Do that step by hand, or run the code in WSL2."
    return finding("package-missing", message)._replace(advice=advice, is_certain=bool(name))


def _with_package(package: SystemPackage, message: str, matrix: Matrix) -> Finding:
    finding = load_catalogue(matrix.folder).finding("package-missing", message)
    advice = f"Add {package.title} from conda-forge."
    return finding._replace(advice=advice).cured_by(Change((CONDA + package.name,)))


def _with_absent_library(raised: Raised, packages: Sequence[SystemPackage]) -> SystemPackage | None:
    name = (absent_library(raised.first_line) or "").partition(".so")[0]
    return next((each for each in packages if name in each.libraries), None)


def _said_absent(raised: Raised, packages: Sequence[SystemPackage]) -> SystemPackage | None:
    text = raised.first_line[:300].lower()
    mentioned = {word: each for each in packages for word in each.words if word in text}
    # A module may have the name of the program that it calls, as graphviz has.
    is_of_a_module = raised.kind in _OF_IMPORTS and not _NO_MODULE.search(text)
    if is_of_a_module or not mentioned:
        return None
    names = (name for pattern in _SAID_ABSENT for name in re.findall(pattern, text))
    return next((mentioned[name] for name in names if name in mentioned), None)
