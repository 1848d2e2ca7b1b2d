"""Which CUDA libraries an installed TensorFlow needs, whoever built it."""

import re
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfenv.findings.libraries import file_names, official_builds
from tfenv.matrix.model import Compiler, CudaBuild, Matrix
from tfenv.values import Platform


class Needs(NamedTuple):
    """``official`` is None for a build that the matrix does not list."""

    cuda: Version
    cudnn: SpecifierSet
    files: list[str]
    compiler: Compiler
    official: CudaBuild | None


def needs_of(
    matrix: Matrix, platform: Platform, version: str, cuda: str | None, cudnn: str | None
) -> Needs | None:
    """``cuda`` and ``cudnn`` are what the build says of itself, which may be little."""
    number = re.match(r"\d+\.\d+\.\d+", version)
    if not number:
        return None
    release, said = Version(number[0]), _reported_cuda(cuda)
    builds = official_builds(matrix, platform)
    own, compiler = builds.get(release), matrix.compiler_of(release)
    if own and own.cuda.release[: len(said)] == said:
        return Needs(own.cuda, own.cudnn, file_names(dict(own.loads), platform), compiler, own)
    # Another's build, or a newer release: file names follow from the CUDA version.
    alike = [
        build
        for known, build in builds.items()
        if (
            build.cuda.major == said[0] and build.cuda.release <= said if said else known <= release
        )
    ] or [build for build in builds.values() if said and build.cuda.major == said[0]][:1]
    if not alike:
        return None
    loads = dict(alike[-1].loads)
    loads["cudnn"] = (cudnn or loads["cudnn"]).removeprefix("64_").partition(".")[0]
    files = file_names(loads, platform)
    return Needs(alike[-1].cuda, SpecifierSet(f"=={loads['cudnn']}.*"), files, compiler, None)


def cudnn_version(number: int) -> Version:
    """cudnnGetVersion gives 8906 for 8.9.6, and 91002 for 9.10.2."""
    major, rest = divmod(number, 10000 if number >= 90000 else 1000)
    return Version(f"{major}.{rest // 100}.{rest % 100}")


def _reported_cuda(text: str | None) -> tuple[int, ...]:
    if windows := re.fullmatch(r"64_(\d+)(\d)", text or ""):
        return int(windows[1]), int(windows[2])
    return tuple(int(part) for part in re.findall(r"\d+", text or "")[:2])
