"""One section of a lock, in other tools' formats."""

import json
import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import tomlkit
from packaging import pylock
from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from tfenv.base.packages import PipPackage, in_install_order
from tfenv.lock.environment_yml import as_word
from tfenv.lock.generated_wheels import PREPARE_STARTUP
from tfenv.lock.lockfile import Section
from tfenv.request.spec import Spec

BASE_IMAGE = "mambaorg/micromamba:latest"
_PREFIX, _FILES = "/opt/env", "/opt/project"
_ADVICE = "# Any image with micromamba will do. Build from the project's root, and run with"


class Export(NamedTuple):
    """``channels`` and ``index_url`` are addresses. ``shared`` are wheels of what conda owns."""

    name: str
    spec: Spec
    section: Section
    channels: Mapping[str, str]
    index_url: str | None
    shared: Sequence[PipPackage] = ()

    def path_of(self, package: PipPackage) -> str | None:
        """From the project's root, for a file that lies in the project."""
        if package.generated:
            return f"envs/{self.name}/{package.file}"
        return package.location if package.location and "://" not in package.location else None


def explicit_lines(export: Export) -> list[str]:
    packages = in_install_order(export.section.conda)
    urls = (f"{export.channels[p.channel]}/{p.subdir}/{p.file}#{p.sha256}" for p in packages)
    return [f"# platform: {export.section.platform}", "@EXPLICIT", *urls]


def requirement_lines(export: Export) -> list[str]:
    """Those with a hash. pip takes no others in the same file."""
    spec = export.spec
    lines = [f"--index-url {export.index_url}"] if export.index_url else []
    lines += [f"--extra-index-url {as_word(place)}" for place in spec.indexes]
    lines += [f"--find-links {as_word(place)}" for place in spec.find_links]
    for package in (p for p in (*export.section.pip, *export.shared) if p.sha256):
        path, pin = export.path_of(package), f"{package.name}=={package.version}"
        address = f"{package.name} @ {package.location}" if package.location else pin
        lines.append(f"{f'./{path}' if path else address} --hash=sha256:{package.sha256}")
    return lines


def unhashed_requirements(section: Section) -> list[str]:
    commits = [f"{p.name} @ {p.location}" for p in section.pip if not p.sha256]
    return [*commits, *(f"-e {as_word(folder)}" for folder in section.editable)]


def render_pylock(export: Export, urls: Mapping[str, str]) -> str:
    """``urls`` has the address of each file that is on the index."""
    section, markers = export.section, export.section.platform.markers
    keys = ("sys_platform", "platform_machine")
    lock = pylock.Pylock(
        lock_version=Version("1.0"),
        created_by="tfenv",
        requires_python=SpecifierSet(f"=={section.python}.*"),
        environments=[Marker(" and ".join(f"{key} == '{markers[key]}'" for key in keys))],
        packages=[_pylock_entry(p, export, urls) for p in (*section.pip, *export.shared)],
    )
    return tomlkit.dumps(lock.to_dict())


def render_dockerfile(export: Export) -> str:
    copies = [f"COPY {json.dumps([path, f'{_FILES}/{path}'])}" for path in _project_files(export)]
    return "\n".join(
        [
            f"{_ADVICE} --gpus all.",
            f"ARG BASE={BASE_IMAGE}",
            "FROM ${BASE}",
            "USER root",
            *copies,
            *(f"RUN {command}" for command in _commands(export)),
            f"ENV PATH={_PREFIX}/bin:$PATH",
            "ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility",
            "ENTRYPOINT []",
            'CMD ["python"]\n',
        ]
    )


def render_apptainer(export: Export) -> str:
    copies = [f"    {as_word(p)} {as_word(f'{_FILES}/{p}')}" for p in _project_files(export)]
    return "\n".join(
        [
            f"{_ADVICE} --nv.",
            "Bootstrap: docker",
            f"From: {BASE_IMAGE}\n",
            *(["%files", *copies, ""] if copies else []),
            "%post",
            *(f"    {command}" for command in _commands(export)),
            "\n%environment",
            f"    export PATH={_PREFIX}/bin:$PATH",
            "    # Apptainer mounts the home folder, whose packages would come first.",
            "    export PYTHONNOUSERSITE=1",
            "\n%runscript",
            '    exec python "$@"\n',
        ]
    )


def _commands(export: Export) -> list[str]:
    def written(name: str, lines: Sequence[str]) -> str:
        words = ["printf '%s\\n'", *map(shlex.quote, lines)]
        return " \\\n      ".join([*words, f"> {_FILES}/{name}"])

    section = export.section
    only_python = f"-c conda-forge python={section.python} pip"
    packages = f"-f {_FILES}/conda.txt" if section.conda else only_python
    pip = f"{_PREFIX}/bin/python -m pip install --no-cache-dir --no-deps -r wheels.txt"
    return [
        f"mkdir -p {_FILES}",
        *([written("conda.txt", explicit_lines(export)[1:])] if section.conda else []),
        f"micromamba create -y -p {_PREFIX} {packages} && micromamba clean -y --all",
        written("wheels.txt", requirement_lines(export._replace(shared=()))),
        f"cd {_FILES} && {pip}",
        # A container's files may be read-only when it runs.
        *([f"{_PREFIX}/bin/python -c '{PREPARE_STARTUP}'"] if section.cuda else []),
    ]


def _project_files(export: Export) -> list[str]:
    return list(filter(None, map(export.path_of, export.section.pip)))


def _pylock_entry(package: PipPackage, export: Export, urls: Mapping[str, str]) -> pylock.Package:
    address, _, inside = (package.location or "").partition("#subdirectory=")
    entry = partial(pylock.Package, name=canonicalize_name(package.name))
    if not package.sha256:
        url, _, commit = address.removeprefix("git+").rpartition("@")
        vcs = pylock.PackageVcs(type="git", url=url, commit_id=commit, subdirectory=inside or None)
        return entry(vcs=vcs)
    path, version = export.path_of(package), Version(package.version)
    file: dict[str, Any] = {"path": path} if path else {"url": address or urls[package.file]}
    file["hashes"] = {"sha256": package.sha256}
    if package.file.endswith(".whl"):
        return entry(version=version, wheels=[pylock.PackageWheel(name=package.file, **file)])
    if address:
        archive = pylock.PackageArchive(subdirectory=inside or None, **file)
        return entry(version=version, archive=archive)
    return entry(version=version, sdist=pylock.PackageSdist(**file))
