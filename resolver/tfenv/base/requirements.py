"""One added package, in the spelling that tfenv.toml holds.

pandas>=2; os_name == "nt"     from the index
tools @ git+https://host/t     from an address, where the name may be left out
./wheels/t-1-py3-none-any.whl  a file, by its path from the project's root
./lib                          a folder, installed as editable
conda:ffmpeg=6                 a conda package
"""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from packaging.version import Version

from tfenv.base.errors import BadInput, NoSolution, quote
from tfenv.base.packages import spec_name
from tfenv.base.values import Platform, either

if TYPE_CHECKING:
    from packaging.requirements import Requirement

CONDA = "conda:"
# Ends the origin of a pin that gives way by going, and not by taking another version.
UNUSED = ", not imported"
ARCHIVES = (".whl", ".tar.gz", ".tgz", ".tar.bz2", ".zip")
LONGEST_TEXT = 2000
TENSORFLOW_PACKAGES = frozenset(
    f"tensorflow{kind}" for kind in ("", "-gpu", "-cpu", "-intel", "-macos", "-cpu-aws", "-cuda13")
)
# To conda these are programs and libraries. On PyPI the same name is another thing.
_CONDA_PROGRAMS = """curl ffmpeg fluidsynth git graphviz imagemagick mpich openjdk openslide pandoc
poppler sox tesseract unzip wget zbar"""
CONDA_PROGRAMS = frozenset(_CONDA_PROGRAMS.split())
# Every known name under which TensorFlow's own files are published.
BUILD_NAMES = re.compile(
    r"(intel-|nvidia-)?tensorflow(-(gpu|cpu|intel|macos|cpu-aws|aarch64|rocm|directml|cuda13|base))?"
    r"|tf-nightly(-(gpu|cpu|intel|macos|cpu-aws))?"
)
ADDRESS = re.compile(r"(https?|git\+(https?|ssh|file))://[^\s$\\\"'`]+")
_CONDA_SPEC = re.compile(r"\w[\w.-]*( ?[=<>!~][\w.*+!=<>,|~-]*)?", re.ASCII)


class Dependency(NamedTuple):
    """A requirement, and where it was written, such as requirements.txt:3."""

    text: str
    origin: str

    @property
    def name(self) -> str:
        return package_name(self.text)

    def __str__(self) -> str:
        return f"{self.text} ({self.origin})"


def origin_lines(needs: Sequence[Dependency]) -> list[str]:
    """For the end of an engine's refusal: where each need that it names was written."""
    return [f"  {need.text} comes from {need.origin}" for need in needs]


@cache
def package_name(text: str) -> str:
    """The normalised name of a requirement or a conda spec. For a place, its last part."""
    text = text.strip().removeprefix(CONDA)
    if text == place_of(text):
        last = re.sub(r"[@#?].*", "", text.partition("#")[0].rstrip("/").rpartition("/")[2])
        text = re.sub(r"(-[0-9].*)?(\.(git|whl|tar\.\w+|tgz|zip))$", "", last)
        if not text.strip("."):
            return text
    return re.sub(r"[-_.]+", "-", spec_name(text)).lower()


def package_key(text: str) -> str:
    """Equal for two requirements if one can take the other's place."""
    name = package_name(text)
    is_program = name in CONDA_PROGRAMS and text.strip().startswith(CONDA)
    return CONDA + name if is_program else name


def name_of_info_folder(folder: Path) -> str:
    """The package of a folder such as tf_keras-2.15.1.dist-info."""
    return package_name(folder.stem.partition("-")[0])


def second_tensorflow(names: Sequence[str]) -> NoSolution:
    message = f"{either(names, 'and')} each hold a TensorFlow, and one would overwrite the other."
    hint = "Take out the package that brings the second, or give that build with --wheel."
    return NoSolution("second-tensorflow", message, [hint])


def place_of(text: str) -> str | None:
    """The address or the path, for a package that is not on the index."""
    if text.startswith("."):
        return text
    found = ADDRESS.search(text)
    return found[0] if found else None


def is_folder(text: str) -> bool:
    return text.startswith(".") and not text.endswith(ARCHIVES)


@cache
def from_index(text: str) -> "Requirement | None":
    """The parsed requirement, or None for conda's packages and for places."""
    from packaging.requirements import Requirement

    return None if text.startswith(CONDA) or place_of(text) else Requirement(text)


def applies_on(text: str, platform: Platform, python: Version) -> bool:
    if ";" not in text or text == place_of(text):
        return True
    from packaging.requirements import Requirement

    marker = (from_index(text) or Requirement(text)).marker
    return marker is None or marker.evaluate(platform.markers_for(python))


def unpinned(text: str) -> str:
    """The same package at any version."""
    if text.startswith(CONDA):
        return CONDA + spec_name(text.removeprefix(CONDA))
    if not (parsed := from_index(text)):
        return text
    extras = f"[{','.join(sorted(parsed.extras))}]" if parsed.extras else ""
    return f"{parsed.name}{extras}" + (f"; {parsed.marker}" if parsed.marker else "")


def normalised(text: str) -> str:
    """Raises BadInput for what is no requirement, or would act as more than one in a file."""
    from packaging.requirements import InvalidRequirement, Requirement

    given = text.strip()
    try:
        if len(given) > LONGEST_TEXT or not given.isprintable():
            raise InvalidRequirement(given)
        if given.lower().startswith(CONDA):
            return CONDA + _conda_spec(given[len(CONDA) :].strip())
        if re.search(r"\s(#|-)|[$\\]", given):
            raise InvalidRequirement(given)
        if re.fullmatch(r"\.\.?(/[^:#;\[]*)?", given):
            return given.rstrip("/")
        if ADDRESS.fullmatch(given):
            return given
        # One "=" is how conda users write it.
        parsed = Requirement(re.sub(r"^([\w.\[\], -]+)=(?=[0-9 ])", r"\1==", given))
        if parsed.url and not ADDRESS.fullmatch(parsed.url):
            raise InvalidRequirement(given)
        if parsed.marker:  # Some parse, and cannot be evaluated.
            parsed.marker.evaluate(Platform.LINUX.markers_for(Version("3.11")))
    except (ValueError, KeyError, RecursionError):
        message = f"{quote(text)} is not a package requirement."
        hint = 'Write it like pandas, "pandas>=2,<3", conda:ffmpeg or ./folder, one at a time.'
        raise BadInput("malformed-requirement", message, [hint]) from None
    return str(parsed)


def _conda_spec(text: str) -> str:
    from packaging.requirements import InvalidRequirement

    if not _CONDA_SPEC.fullmatch(text):
        raise InvalidRequirement(text)
    name = spec_name(text)
    return name.lower() + text[len(name) :].strip()
