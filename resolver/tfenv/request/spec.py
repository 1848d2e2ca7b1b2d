"""What is asked for, and the parsing of each of its parts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from tfenv.base.credentials import has_credentials
from tfenv.base.errors import BadInput, quote
from tfenv.base.requirements import (
    ADDRESS,
    CONDA,
    LONGEST_TEXT,
    TENSORFLOW_PACKAGES,
    Dependency,
    from_index,
    normalised,
    package_key,
    package_name,
)
from tfenv.base.tables import one_of
from tfenv.base.values import Platform, either, patches_of
from tfenv.importer.model import ImportReport
from tfenv.machine.model import Machine
from tfenv.matrix.model import Matrix
from tfenv.request.project import Project

DEFAULT_CHANNELS = ("conda-forge",)
ADDED = "--with"
# Begins the origin of what the check of a build has added.
CHECKED = "the build lacked"
_NO_PREFERENCE = ("any", "latest", "newest", "*")

parse_source = one_of(("auto", "pip", "conda"), "source")


class MergedRequirement(NamedTuple):
    """All that is asked of one package. ``firm`` leaves out the pins that may give way."""

    name: str
    needs: tuple[Dependency, ...]
    extras: frozenset[str]
    versions: SpecifierSet
    firm: SpecifierSet

    def __str__(self) -> str:
        return either([str(need) for need in self.needs], "and")


@dataclass(frozen=True, slots=True, kw_only=True)
class Spec:
    """``packages`` were added by name, and win over those ``imported`` or ``inferred`` by --from.

    ``age`` and the preferred versions give way where they cannot be met, and so do the inferred
    packages. With ``least_move`` so do the project's own pins, as few and as little as will solve.
    A ``tf1_layer`` of "auto" takes that layer if no build of TensorFlow 1 can drive the GPU.
    """

    tensorflow: str | None = None
    python: str | None = None
    packages: tuple[str, ...] = ()
    imported: tuple[Dependency, ...] = ()
    constraints: tuple[str, ...] = ()
    loosen: bool = False
    keras: str | None = None
    as_of: str | None = None
    venv: bool = False
    cpu: bool = False
    source: str = "auto"
    channels: tuple[str, ...] = DEFAULT_CHANNELS
    indexes: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    ignore_rules: tuple[str, ...] = ()
    wheel: str | None = None
    # Where --from found "tensorflow" and "python". It is not saved.
    origins: tuple[tuple[str, str], ...] = ()
    inferred: tuple[Dependency, ...] = ()
    age: str | None = None
    preferred_tensorflow: str | None = None
    preferred_python: str | None = None
    least_move: bool | None = None
    custom_ops: bool | None = None
    tf1_layer: bool | Literal["auto"] | None = None

    @property
    def needs(self) -> tuple[Dependency, ...]:
        # A program that tfenv thought of is no reason to refuse a virtual environment.
        inferred = (n for n in self.inferred if not (self.venv and n.text.startswith(CONDA)))
        return _needs(
            self.packages, (*self.imported, *inferred) if self.inferred else self.imported
        )

    def may_move(self, need: Dependency) -> bool:
        """Whether its versions give way when nothing else helps."""
        return need.origin != ADDED and (bool(self.least_move) or need in self.inferred)

    def allows_release(self, release: Version) -> bool:
        return self.tensorflow is None or release in specifier(self.tensorflow)

    def allows_python(self, line: Version) -> bool:
        return self.python is None or _some_patch_satisfies(line, self.python)

    def cited(self, key: str) -> str:
        """Where the version of TensorFlow or Python came from, to follow it in a sentence."""
        return "".join(f" ({origin})" for name, origin in self.origins if name == key)

    def is_firm(self, need: Dependency) -> bool:
        return not self.loosen or need.origin == ADDED

    def has_own_build_of(self, package: MergedRequirement) -> bool:
        """PyTorch publishes further builds, such as 2.1+cpu, on indexes of its own."""
        places = " ".join([*self.indexes, *self.find_links])
        on_own_index = package.name == "torch" and re.search(r"/whl/(cpu|cu\d|rocm)", places)
        return bool(on_own_index) or "+" in str(package.versions)


@dataclass(frozen=True, slots=True)
class Request:
    """All that the flags and tfenv.toml ask for. ``import_report`` tells what --from did."""

    project: Project
    name: str
    spec: Spec
    machines: tuple[Machine, ...]
    matrix: Matrix = field(repr=False, compare=False)
    import_report: ImportReport | None = None
    # Packages that `upgrade` names, which keep to no earlier version.
    upgrading: frozenset[str] = frozenset()

    # The names under which the first release gave these.
    wish = property(lambda self: self.spec)
    account = property(lambda self: self.import_report)

    @property
    def folder(self) -> Path:
        return self.project.folder(self.name)

    @property
    def ignored_gpus(self) -> list[str]:
        return sorted({label for machine in self.machines for label in machine.ignored_labels})

    def machines_on(self, platform: Platform) -> tuple[Machine, ...]:
        return tuple(machine for machine in self.machines if machine.platform.subdir is platform)


@cache
def _needs(packages: tuple[str, ...], imported: tuple[Dependency, ...]) -> tuple[Dependency, ...]:
    added = {package_key(text) for text in packages}
    kept = (need for need in imported if package_key(need.text) not in added)
    return (*kept, *(Dependency(text, ADDED) for text in packages))


@cache
def merged_requirements(
    needs: tuple[Dependency, ...], loosen: bool, python: Version, platform: Platform
) -> Mapping[str, MergedRequirement]:
    """By name, those from the index whose markers hold on the target."""
    target, wanted = platform.markers_for(python), dict[str, MergedRequirement]()
    anything = SpecifierSet()
    for need in needs:
        parsed = from_index(need.text)
        if parsed and (parsed.marker is None or parsed.marker.evaluate(target)):
            name, extras, versions = need.name, map(package_name, parsed.extras), parsed.specifier
            firm = anything if loosen and need.origin != ADDED else versions
            if old := wanted.get(name):
                merged = old.extras.union(extras), old.versions & versions, old.firm & firm
                wanted[name] = MergedRequirement(name, (*old.needs, need), *merged)
            else:
                wanted[name] = MergedRequirement(name, (need,), frozenset(extras), versions, firm)
    return wanted


@cache
def specifier(text: str) -> SpecifierSet:
    """2.10 means any of its patches; an operator has its usual meaning."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        return SpecifierSet(f"=={text}.*")
    return SpecifierSet(f"=={text}" if text[:1].isdigit() else text)


@cache
def _some_patch_satisfies(line: Version, text: str) -> bool:
    return not specifier(text).is_disjoint(patches_of(line))


def parse_tensorflow(text: str, matrix: Matrix) -> str | None:
    wanted = _parse_versions(text, "TensorFlow", '2.10, 2.10.1 or ">=2.15,<2.18"')
    if wanted is None or any(release in specifier(wanted) for release in matrix.releases):
        return wanted
    releases = list(matrix.releases)
    hints = [f"The matrix covers {releases[0]} to {releases[-1]}; `tfenv matrix` lists them."]
    if number := re.search(r"[0-9]{1,9}(\.[0-9]{1,9}){0,2}", wanted):
        asked = Version(number[0])
        same_line = [release for release in releases if release.release[:2] == asked.release[:2]]
        around = same_line or releases
        near = [*[r for r in around if r <= asked][-1:], *[r for r in around if r > asked][:1]]
        hints.insert(0, f"Did you mean {either([str(release) for release in near])}?")
    raise BadInput("unknown-release", f"No TensorFlow release matches {quote(wanted)}.", hints)


def parse_python(text: str, matrix: Matrix) -> str | None:
    wanted = _parse_versions(text, "Python", '3.11 or ">=3.10"')
    if wanted is None or any(_some_patch_satisfies(line, wanted) for line in matrix.pythons):
        return wanted
    hints = [f"tfenv builds with Python {matrix.oldest_python} to {matrix.pythons[-1]}."]
    slips = (f"{wanted}0", f"{wanted[:1]}.{wanted[1:]}")
    hints[:0] = [f"Did you mean {line}?" for line in matrix.pythons if str(line) in slips]
    message = f"No TensorFlow release has wheels for Python {quote(wanted)}."
    raise BadInput("unknown-python", message, hints)


def _parse_versions(text: str, noun: str, examples: str) -> str | None:
    wanted = "".join(text.lower().split())
    if wanted in _NO_PREFERENCE:
        return None
    wanted = re.sub(r"^[v=]?([0-9][0-9a-z.]*?)(\.[x*])?$", r"\1", wanted[:LONGEST_TEXT])
    try:
        if len(wanted) < 100 and "===" not in wanted and specifier(wanted):
            return wanted
    except InvalidSpecifier:
        pass
    message = f"{quote(text)} is not a {noun} version."
    raise BadInput("malformed-version", message, [f"Write it like {examples}."])


def parse_package(text: str) -> str:
    """An added package, in its normal spelling."""
    _refuse_credentials(text)
    package = normalised(text)
    if (name := package_name(package)) in TENSORFLOW_PACKAGES:
        message = f"{name} is TensorFlow itself, whose build tfenv chooses."
        raise BadInput("malformed-requirement", message, ["Give its version with --tf."])
    if name == "python":
        raise BadInput("malformed-requirement", "Give the version of Python with --python.")
    return package


def parse_keras(text: str) -> str | None:
    wanted = one_of(("2", "3", "any"), "keras")(text.strip().lower())
    return None if wanted == "any" else wanted


def parse_date(text: str) -> str:
    """A year or a month stands for its last day."""
    import calendar
    from datetime import date

    if found := re.fullmatch(r"(20[0-9]{2})(?:[-/.]([0-9]{1,2})(?:[-/.]([0-9]{1,2}))?)?", text):
        year, month = int(found[1]), int(found[2] or 12)
        if 1 <= month <= 12:
            last = calendar.monthrange(year, month)[1]
            if 1 <= (day := int(found[3] or last)) <= last:
                return date(year, month, day).isoformat()
    hint = "Write it like 2021-06-30, or give git for the date of the last commit."
    raise BadInput("malformed-date", f"{quote(text)} is not a date.", [hint])


def parse_line(text: str) -> str:
    """Of TensorFlow or Python, such as 2.10."""
    if not re.fullmatch(r"[0-9]{1,3}\.[0-9]{1,3}", text.strip()):
        raise BadInput(
            "malformed-version", f"{quote(text)} is not two numbers, such as 2.10 or 3.9."
        )
    return text.strip()


def parse_wheel(text: str) -> str:
    """A wheel's address, or its path from the project's root. Either is committed."""
    if not re.search(r"\.whl(\?[^\s#]*)?$", text) or text.startswith("git+"):
        raise BadInput("bad-wheel", f"{quote(text)} is not a wheel's address or relative path.")
    return parse_location(text, "bad-wheel")


def parse_location(text: str, code: str = "malformed-address") -> str:
    """An address, or a path from the project's root."""
    _refuse_credentials(text)
    is_path = text and text.isprintable() and not re.search(r"^[/-]|[:\\$]|\s[#-]", text)
    if len(text) > LONGEST_TEXT or not (ADDRESS.fullmatch(text) or is_path):
        raise BadInput(code, f"{quote(text)} is not an address or a relative path.")
    return text


def _refuse_credentials(text: str) -> None:
    if has_credentials(text):
        message = "An address holds a password or token, which would be committed."
        raise BadInput("credentials", message, ["Put the password in .netrc."])


def parse_channel(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,80}(/\w[\w.-]{0,80}){0,3}", text.strip(), re.ASCII):
        shown = "An address" if "://" in text else quote(text)
        hint = "Give a name such as conda-forge. Its address belongs in .condarc."
        raise BadInput("malformed-channel", f"{shown} is not a channel's name.", [hint])
    return text.strip()
