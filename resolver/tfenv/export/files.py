"""A lock in another tool's format, and what that format leaves out."""

import textwrap
from contextlib import suppress
from typing import Any, NamedTuple

from tfenv.base.credentials import bare_address
from tfenv.base.errors import BadInput, NoSolution, OperationFailed
from tfenv.base.packages import PipPackage, spec_name
from tfenv.base.values import either
from tfenv.engines.choice import Engines
from tfenv.engines.uv_resolver import WheelQuery
from tfenv.export import formats as exports
from tfenv.export.formats import Export
from tfenv.lock.environment_yml import render_export
from tfenv.lock.locked import Locked
from tfenv.lock.lockfile import Section
from tfenv.sources.settings import channel_setting

FORMATS = ("environment", "explicit", "requirements", "pylock", "dockerfile", "apptainer")


class Exported(NamedTuple):
    format: str
    content: str
    missing: list[str]

    def to_json(self) -> dict[str, Any]:
        return {"ok": True, **self._asdict()}


def export_section(locked: Locked, section: Section, form: str, engines: Engines) -> Exported:
    has_conda = form not in ("requirements", "pylock")
    names = {package.channel for package in section.conda if has_conda and form != "environment"}
    channels = engines.channels.addresses(names, str(section.platform))
    index = engines.sources.pip.index
    export = Export(
        name=locked.request.name,
        spec=locked.request.spec,
        section=section,
        channels={name: bare_address(address) for name, address in channels.items()},
        index_url=bare_address(index.value) if index else None,
        shared=() if has_conda else _shared_wheels(locked, section, engines),
    )
    missing = _missing(form, export)
    notes = (textwrap.wrap(f"Not in this file: {text}", 96) for text in missing)
    header = "".join(f"# {line}\n" for note in notes for line in note)
    return Exported(form, header + _render(form, export, locked, engines), missing)


def _render(form: str, export: Export, locked: Locked, engines: Engines) -> str:
    section = export.section
    if form == "environment":
        return render_export(locked.request, section, _channels(section, engines), export.index_url)
    if form == "pylock":
        listed = [p for p in (*section.pip, *export.shared) if not (p.generated or p.location)]
        urls = engines.uv.locate(listed, locked.wheel_target(section)) if listed else {}
        if gone := [package.file for package in listed if package.file not in urls]:
            raise OperationFailed("not-found", f"{gone[0]} is not on the index.")
        addresses = {file: bare_address(url) for file, url in urls.items()}
        return exports.render_pylock(export, addresses)
    if form == "explicit" and not section.conda:
        message = "A virtual environment has no conda packages."
        raise BadInput("bad-flag", message, ["Use --format requirements."])
    if form in ("explicit", "requirements"):
        lines = exports.explicit_lines if form == "explicit" else exports.requirement_lines
        return "".join(f"{line}\n" for line in lines(export))
    if not section.platform.has_glibc:
        message = f"A container is Linux, and this lock section is for {section.platform}."
        raise BadInput("other-platform", message, ["Choose another with --platform."])
    return (exports.render_dockerfile if form == "dockerfile" else exports.render_apptainer)(export)


def _channels(section: Section, engines: Engines) -> list[str]:
    """By address where one is set here, and else by name."""
    channels = []
    for name in section.channels:
        is_set = channel_setting(engines.sources, name)
        addresses = engines.channels.addresses([name] if is_set else [], str(section.platform))
        channels += [bare_address(url) for url in addresses.values()] or [name]
    return channels


def _shared_wheels(locked: Locked, section: Section, engines: Engines) -> list[PipPackage]:
    """Wheels such as setuptools, which others require, and which the lock takes from conda."""
    own = {need.name for need in locked.request.spec.needs if need.text.startswith("conda:")}
    bare = {spec for spec in section.conda_specs if spec == spec_name(spec)} - {"pip", *own}
    wheels: list[PipPackage] = []
    for package in section.conda:
        if package.name not in bare or "python" not in map(spec_name, package.depends):
            continue
        with suppress(NoSolution):
            query = WheelQuery([f"{package.name}<={package.version}"], locked.wheel_target(section))
            wheels += [p for p in engines.uv.resolve(query) if p.name == package.name]
    return wheels


def _missing(form: str, export: Export) -> list[str]:
    section, missing = export.section, []
    if form == "explicit" and section.pip:
        held = "TensorFlow and " if section.source == "pip" else ""
        missing.append(f"{held}the other wheels, which --format requirements gives.")
    if form in ("requirements", "pylock"):
        taken = {"pip", "python", *(package.name for package in export.shared)}
        specs = [spec for spec in section.conda_specs if spec_name(spec) not in taken]
        listed = either([f"Python {section.python}", *specs], "and")
        gives = f"--format explicit gives {'them' if specs else 'it'}"
        missing.append(f"{listed}." if section.venv else f"{listed}, from conda. {gives}.")
    unhashed = exports.unhashed_requirements(section)
    unhashed = [text for text in unhashed if form != "pylock" or text.startswith("-e")]
    if unhashed and form not in ("environment", "explicit"):
        missing.append(f"{either(unhashed, 'and')}, for which there is no hash. Add with pip.")
    return missing
