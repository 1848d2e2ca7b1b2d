"""environment.yml: the same answer for plain conda, mamba or micromamba."""

import posixpath
import re
import textwrap
from collections.abc import Sequence

import yaml

from tfenv.base.packages import PipPackage, spec_name
from tfenv.base.requirements import package_name
from tfenv.base.values import Platform
from tfenv.lock.lockfile import Section
from tfenv.lock.seal import sealed
from tfenv.machine.model import Machine
from tfenv.request.spec import Request
from tfenv.solve.plan import WITH_LAYER

_CONDA_RESERVES = ("base", "root", "default")


def environment_file_names(platforms: Sequence[Platform]) -> dict[Platform, str]:
    others = {platform: f"environment.{platform}.yml" for platform in platforms[1:]}
    return {platforms[0]: "environment.yml", **others}


def render_environment(request: Request, section: Section, file_name: str) -> str:
    # Without "nodefaults", which conda asks some servers for as if it were a channel.
    return sealed(_render(request, section, file_name, section.channels, None))


def render_export(
    request: Request, section: Section, channels: Sequence[str], index: str | None
) -> str:
    """With addresses, for one person. It belongs beside the lock, as its paths are relative."""
    return _render(request, section, "exported.yml", channels, index)


def _render(
    request: Request, section: Section, file_name: str, channels: Sequence[str], index: str | None
) -> str:
    wheels = [
        *([f"--index-url {index}"] if index else []),
        *(f"--extra-index-url {as_word(_from_here(place))}" for place in request.spec.indexes),
        *(f"--find-links {as_word(_from_here(place))}" for place in request.spec.find_links),
        *map(_wheel_pin, section.pip),
        *(f"-e {as_word(_from_here(folder))}" for folder in section.editable),
    ]
    content = {
        "name": f"tfenv-{request.name}" if request.name in _CONDA_RESERVES else request.name,
        "channels": list(channels),
        "dependencies": [*_conda_pins(section), *([{"pip": wheels}] if wheels else [])],
    }
    machines = request.machines_on(section.platform)
    header = _header(section, machines, f"envs/{request.name}/{file_name}")
    return header + yaml.safe_dump(content, sort_keys=False, allow_unicode=False, width=1000)


def as_word(path: str) -> str:
    """For the value of an option, which pip splits as a shell does."""
    return f'"{path}"' if re.search("[ ']", path) else path


def _from_here(place: str) -> str:
    return place if "://" in place else posixpath.normpath(f"../../{place}")


def _wheel_pin(package: PipPackage) -> str:
    if package.location and not package.sha256:
        return f"{package.name} @ {package.location}"
    if package.location and "://" in package.location:
        return f"{package.location}{'&' if '#' in package.location else '#'}sha256={package.sha256}"
    if package.location:
        return _from_here(package.location)
    return f"./{package.file}" if package.generated else f"{package.name}=={package.version}"


def _conda_pins(section: Section) -> list[str]:
    """What was asked for, at the locked version. Their own dependencies are left to conda."""
    locked = {package.name: package for package in section.conda}
    pins = [f"python={section.python}", "pip"] if section.venv else []
    for spec in section.conda_specs:
        package = locked[spec_name(spec)]
        # Only the build string tells TensorFlow's GPU build from its CPU one.
        build = f"={package.build}" if package_name(spec).startswith("tensorflow") else ""
        pins.append(f"{package.name}={package.version}{build}")
    return list(dict.fromkeys(pins))


def _header(section: Section, machines: Sequence[Machine], path: str) -> str:
    layer = WITH_LAYER if section.tf1_layer else ""
    lines = [
        f"TensorFlow {section.tensorflow} ({section.accelerator}){layer}, written by tfenv for:"
    ]
    for machine in machines:
        lines += textwrap.wrap(machine.summary(), 76, initial_indent="  ", subsequent_indent="    ")
    lines += ["To change it, edit tfenv.toml. To build it without tfenv:"]
    # Without this, conda refuses its GPU builds on a machine that has no driver.
    needs_driver = any("__cuda" in spec for package in section.conda for spec in package.depends)
    override = f"CONDA_OVERRIDE_CUDA={'.'.join(str(section.cuda).split('.')[:2])} " * needs_driver
    lines += [f"  {override}conda env create -f {path}"]
    # conda reads the file in the system's code page on Windows.
    printable = (re.sub(r"[^ -~]", "?", line) for line in lines)
    return "".join(f"# {line}\n" for line in printable)
