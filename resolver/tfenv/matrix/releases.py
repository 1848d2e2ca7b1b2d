"""Gathering, for each release, the facts that the files state for spans of releases."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TypeVar

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfenv.base.tables import Table, one_of
from tfenv.base.values import Platform, parse_capability, parse_driver
from tfenv.matrix.conda_builds import read_conda_builds, read_gpu_code
from tfenv.matrix.files import MatrixFiles, version
from tfenv.matrix.launches import add_launches
from tfenv.matrix.libraries import read_sets
from tfenv.matrix.model import (
    Build,
    Caution,
    CudaBuild,
    Evidence,
    GpuCode,
    Library,
    MetalPlugin,
    PackageLimit,
    Release,
)
from tfenv.matrix.spans import Spans

T = TypeVar("T")


class ReleaseReader:
    """An overlay may also speak of the ``known`` releases, and gets only its own facts back."""

    def __init__(
        self, files: MatrixFiles, libraries: Mapping[str, Library], known: Mapping[Version, Release]
    ) -> None:
        self._files = files
        self._libraries = libraries
        self._builds = files.open("cuda_builds.toml")
        self._dependencies = files.open("dependencies.toml")
        lines = {v: (r.line, r.released, r.preferred_python) for v, r in known.items()}
        self._lines = dict(sorted({**lines, **self._read_lines()}.items()))
        self.span = Spans(list(self._lines), "release")

    def read(self) -> dict[Version, Release]:
        needs_avx: set[Version] = set()
        if "avx" in self._files.main:
            self._files.evidence(avx := self._files.main.table("avx"))
            needs_avx = set(avx.get("releases", self.span))
        builds, metal, limits = self._read_wheels(), self._read_metal(), self._read_limits()
        for release, build in read_conda_builds(self._files, self._libraries, self.span):
            builds[release].append(build)
        add_launches(self._files, builds, self.span)
        patched = self._files.open("releases.toml").texts("patched")
        return {
            release: Release(
                version=release,
                line=line,
                released=released,
                published=patched.get(str(release), released),
                preferred_python=python,
                needs_avx=release in needs_avx,
                builds=tuple(builds[release]),
                metal=metal.get(release),
                limits=tuple(limits[release]),
            )
            for release, (line, released, python) in self._lines.items()
        }

    def cautions(self) -> tuple[Caution, ...]:
        return tuple(
            Caution(
                releases=row.optional("releases", lambda text: frozenset(self.span(text))),
                libraries=row.each("libraries", one_of(self._libraries, "library")),
                from_capability=row.optional("from_capability", parse_capability),
                driver_below=row.optional("driver_below", parse_driver),
                message=row.get("message", str),
                evidence=self._files.evidence(row),
            )
            for row in self._builds.tables("cautions")
        )

    def _read_lines(self) -> dict[Version, tuple[Version, str, Version]]:
        file = self._files.open("releases.toml")
        if "lines" in file:
            self._files.evidence(file)
        lines = {}
        for name, row in file.named_tables("lines").items():
            line = row.key_as(name, version)
            python = row.get("python", self._files.python_span)[0]
            released = row.get("released", str)
            for patch in row.each("patches", version):
                if patch.release[:2] != line.release:
                    row.fail("patches", f"{patch} is not a patch of {line}")
                lines[patch] = (line, released, python)
        return lines

    def _claim(self, facts: dict[Version, T], row: Table, fact: T) -> None:
        for release in row.get("releases", self.span):
            if release in facts:
                row.fail("releases", f"an earlier entry covers {release}")
            facts[release] = fact

    def _read_cuda_builds(self) -> dict[Platform, dict[Version, CudaBuild]]:
        code = self._read_code()
        builds: dict[Platform, dict[Version, CudaBuild]] = defaultdict(dict)
        covered: dict[Version, Table] = {}
        for row in self._builds.tables("needs"):
            self._claim(covered, row, row)
            cuda, cudnn = row.get("cuda", version), row.get("cudnn", SpecifierSet)
            loads = row.texts("loads")
            if "cudnn" not in loads:
                row.fail("loads", "needs at least cudnn")
            sets = read_sets(row, "sets", self._libraries, cudnn)
            evidence, needs_vmm = self._files.evidence(row), row.flag("virtual_memory")
            for release in row.get("releases", self.span):
                for platform, by_release in code.items():
                    if own := by_release.get(release):
                        build = CudaBuild(cuda, cudnn, loads, sets, own, evidence, needs_vmm)
                        builds[platform][release] = build
        return builds

    def _read_code(self) -> dict[Platform, dict[Version, GpuCode]]:
        code: dict[Platform, dict[Version, GpuCode]] = {}
        for row in self._builds.tables("code"):
            fact = read_gpu_code(row, self._files.evidence(row))
            for platform in row.each("platforms", Platform):
                self._claim(code.setdefault(platform, {}), row, fact)
        return code

    def _read_wheels(self) -> dict[Version, list[Build]]:
        cuda_builds = self._read_cuda_builds()
        wheels: dict[Version, list[Build]] = defaultdict(list)
        for group in self._files.open("wheels.toml").tables("wheels"):
            platform, package = group.get("platform", Platform), group.get("package", str)
            is_cuda_build, evidence = group.flag("cuda"), self._files.evidence(group)
            for row in group.tables("rows"):
                pythons = row.get("python", self._files.python_span)
                glibc = row.get("glibc", version) if platform.has_glibc else None
                size = row.count("megabytes")
                for release in row.get("releases", self.span):
                    cuda = cuda_builds[platform].get(release) if is_cuda_build else None
                    if is_cuda_build and not cuda:
                        row.fail("releases", f"cuda_builds.toml lacks {release} on {platform}")
                    build = Build("pip", platform, package, pythons, glibc, size, cuda, evidence)
                    wheels[release].append(build)
        return wheels

    def _read_metal(self) -> dict[Version, MetalPlugin]:
        plugins: dict[Version, MetalPlugin] = {}
        for row in self._files.open("metal.toml").tables("plugins"):
            pythons = row.get("python", self._files.python_span)
            plugin = MetalPlugin(row.get("requirement", str), pythons, self._files.evidence(row))
            self._claim(plugins, row, plugin)
        for row in self._files.open("metal.toml").tables("plugin_warnings"):
            self._files.evidence(row)
            message = row.get("message", str)
            for release in set(row.get("releases", self.span)) & plugins.keys():
                plugins[release] = plugins[release]._replace(warning=message)
        return plugins

    def _read_limits(self) -> dict[Version, list[PackageLimit]]:
        limits: dict[Version, list[PackageLimit]] = defaultdict(list)

        def add(row: Table, role: str, why: str | None, evidence: Evidence) -> None:
            limit = PackageLimit(
                role=role,
                package=row.get("package", str),
                versions=row.get("versions", SpecifierSet),
                pythons=row.optional("python", self._files.python_span),
                why=why,
                evidence=evidence,
            )
            for release in row.get("releases", self.span):
                limits[release].append(limit)

        if "declared" in self._dependencies:
            declared = self._dependencies.table("declared")
            evidence = self._files.evidence(declared)
            for row in declared.tables("rows"):
                add(row, "declared", None, evidence)
        for row in self._dependencies.tables("caps"):
            role = row.optional("role", one_of(("add", "override"), "role")) or "cap"
            add(row, role, row.get("why", str), self._files.evidence(row))
        return limits
