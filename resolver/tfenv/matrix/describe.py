"""The matrix as plain data, for `tfenv matrix`."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from tfenv.base.values import Platform, line_of, text_or_none
from tfenv.matrix.load import tested_versions
from tfenv.matrix.model import Build, CudaBuild, Evidence, Matrix, Release, is_known_as
from tfenv.matrix.spans import span_text


def overview(matrix: Matrix) -> dict[str, Any]:
    """A row for each line, newest first. Python and CUDA are its last patch's on Linux."""
    rows = []
    for line, group in groupby(matrix.releases.values(), key=lambda release: release.line):
        releases = list(group)
        builds = [b for release in reversed(releases) for b in release.builds if not b.conda]
        linux = next((b for b in builds if b.platform is Platform.LINUX and b.cuda), None)
        if not (linux and linux.cuda):
            continue
        platforms = {str(build.platform): "cpu" for build in builds}
        for device in matrix.plugin_devices if releases[-1].metal else ():
            if str(device.platform) in platforms:
                platforms[str(device.platform)] = device.accelerator
        platforms |= {str(build.platform): "cuda" for build in builds if build.cuda}
        rows.append(
            {
                "line": str(line),
                "patches": [str(release.version) for release in releases],
                "released": releases[0].released,
                "derived": is_known_as("derived", linux.evidence),
                "python": span_text(linux.pythons, matrix.pythons, "-"),
                **_cuda_needs(linux.cuda, matrix),
                "platforms": platforms,
            }
        )
    return {"ok": True, "version": matrix.version, "lines": rows[::-1]}


def details(matrix: Matrix, release: Release) -> dict[str, Any]:
    patches = [str(each.version) for each in matrix.releases_in_line(release.line)]
    evidence: list[tuple[str, Evidence]] = []
    for build in release.builds:
        evidence.append(("builds", build.evidence))
        if build.cuda:
            evidence.append(("CUDA needs", build.cuda.evidence))
            evidence.append(("GPU code", build.cuda.code.evidence))
            evidence += [("libraries", m.evidence) for s in build.cuda.sets for m in s.members]
            evidence.append(("drivers", matrix.drivers.evidence))
    evidence += [("dependencies", limit.evidence) for limit in release.limits]
    evidence += [("Metal", release.metal.evidence)] if release.metal else []
    cautions = [c for c in matrix.cautions if c.releases and release.version in c.releases]
    evidence += [("cautions", caution.evidence) for caution in cautions]
    return {
        "ok": True,
        "tensorflow": str(release.version),
        "patches": patches,
        "released": release.released,
        "preferred_python": str(release.preferred_python),
        "needs_avx": release.needs_avx,
        "builds": [_build(build, matrix) for build in release.builds],
        "metal": release.metal.requirement if release.metal else None,
        "dependencies": [
            {"package": limit.package, "versions": str(limit.versions), "why": limit.why}
            for limit in release.limits
        ],
        "tested": tested_versions(matrix, release.line),
        "cautions": [caution.message for caution in cautions],
        "sources": _sources(evidence, matrix),
    }


def _cuda_needs(cuda: CudaBuild, matrix: Matrix, family: str = "linux") -> dict[str, Any]:
    return {
        "cuda": str(cuda.cuda),
        "cudnn": str(cuda.cudnn),
        "driver": str(matrix.drivers.floor(cuda.cuda, family)),
        "machine_code": [str(target) for target in cuda.code.machine_code],
    }


def _build(build: Build, matrix: Matrix) -> dict[str, Any]:
    described = {
        "platform": str(build.platform),
        "source": build.source,
        "package": build.package,
        "channel": build.conda and build.conda.channel,
        "build": build.conda and build.conda.pattern.replace("{py}", ""),
        "python": span_text(build.pythons, matrix.pythons, "-"),
        "glibc": text_or_none(build.glibc),
        "megabytes": build.megabytes,
        "cuda": None,
    }
    if not build.cuda:
        return described
    code = build.cuda.code
    return {
        **described,
        **_cuda_needs(build.cuda, matrix, build.platform.driver_family),
        "ptx": [*map(str, code.portable_ptx), *(f"{target}a" for target in code.specific_ptx)],
        "mostly_ptx": text_or_none(code.mostly_ptx),
        "installs": [
            {"cuda": str(line_of(libraries.cuda)), "cudnn": str(line_of(libraries.cudnn))}
            for libraries in build.cuda.sets
            if libraries.serves(build.platform)
        ],
    }


def _sources(evidence: Iterable[tuple[str, Evidence]], matrix: Matrix) -> list[dict[str, Any]]:
    topics: dict[tuple[str, str], dict[str, None]] = {}
    for topic, citations in evidence:
        for citation in citations:
            topics.setdefault((citation.how, citation.source), {})[topic] = None
    return [
        {"how": how, "source": matrix.sources[source], "for": list(about)}
        for (how, source), about in topics.items()
    ]
