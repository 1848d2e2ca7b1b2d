"""Which CUDA libraries an installed TensorFlow needs, whoever built it."""

import re
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfenv.base.values import Platform
from tfenv.matrix.library_files import file_names, official_builds
from tfenv.matrix.model import Compiler, CudaBuild, Matrix


class CudaRequirements(NamedTuple):
    """``official`` is None for a build that is not one of the matrix's wheels."""

    release: Version
    cuda: Version
    cudnn: SpecifierSet
    files: list[str]
    compiler: Compiler
    has_packaged_ptxas: bool
    official: CudaBuild | None


def cuda_requirements(
    matrix: Matrix,
    platform: Platform,
    version: str,
    cuda: str | None,
    cudnn: str | None,
    is_conda: bool,
) -> CudaRequirements | None:
    """``cuda`` and ``cudnn`` are what the build says of itself, which may be little."""
    if not (number := re.match(r"\d+\.\d+\.\d+", version)):
        return None
    release, said = Version(number[0]), _reported_cuda(cuda)
    builds = official_builds(matrix, platform)
    build = official = builds.get(release)
    if not build or build.cuda.release[: len(said)] != said:
        build, official = _most_alike(builds, release, said), None
    if not build:
        return None
    loads, versions = dict(build.loads), build.cudnn
    if not official:
        loads["cudnn"] = (cudnn or loads["cudnn"]).removeprefix("64_").partition(".")[0]
        versions = SpecifierSet(f"=={loads['cudnn']}.*")
    oldest_ptxas = min(library.ptxas for library in matrix.libraries.values() if library.ptxas)
    return CudaRequirements(
        release=release,
        cuda=build.cuda,
        cudnn=versions,
        files=file_names(loads, platform),
        compiler=matrix.compiler_of(release),
        has_packaged_ptxas=build.cuda.major >= oldest_ptxas.major,
        official=None if is_conda else official,
    )


def _most_alike(
    builds: dict[Version, CudaBuild], release: Version, cuda: tuple[int, ...]
) -> CudaBuild | None:
    """For another's build, or a newer release. File names follow from the CUDA version."""
    if not cuda:
        return next((builds[known] for known in reversed(builds) if known <= release), None)
    same_major = [build for build in builds.values() if build.cuda.major == cuda[0]]
    not_newer = [build for build in same_major if build.cuda.release <= cuda]
    return next(iter(not_newer[-1:] or same_major), None)


def cudnn_version(number: int) -> Version:
    """cudnnGetVersion gives 8906 for 8.9.6, and 91002 for 9.10.2."""
    major, rest = divmod(number, 10000 if number >= 90000 else 1000)
    return Version(f"{major}.{rest // 100}.{rest % 100}")


def _reported_cuda(text: str | None) -> tuple[int, ...]:
    if windows := re.fullmatch(r"64_(\d+)(\d)", text or ""):
        return int(windows[1]), int(windows[2])
    return tuple(int(part) for part in re.findall(r"\d+", text or "")[:2])
