"""Reading conda_builds.toml, and the description of GPU code that it shares with the wheels."""

from collections.abc import Iterator, Mapping

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfenv.base.tables import Table
from tfenv.base.values import Platform, parse_capability
from tfenv.matrix.files import MatrixFiles, version
from tfenv.matrix.libraries import read_sets
from tfenv.matrix.model import Build, CondaOrigin, CudaBuild, Evidence, GpuCode, Library
from tfenv.matrix.spans import Spans


def read_conda_builds(
    files: MatrixFiles, libraries: Mapping[str, Library], span: Spans
) -> Iterator[tuple[Version, Build]]:
    for row in files.open("conda_builds.toml").tables("conda_builds"):
        evidence, cuda = files.evidence(row), None
        if "cuda" in row:
            cudnn = row.get("cudnn", SpecifierSet)
            sets, code = read_sets(row, "sets", libraries, cudnn), read_gpu_code(row, evidence)
            cuda = CudaBuild(row.get("cuda", version), cudnn, {}, sets, code, evidence)
        exact = {
            (table.key_as(release, version), table.key_as(python, version)): table.get(python, str)
            for release, table in row.named_tables("exact").items()
            for python in table
        }
        origin = CondaOrigin(
            channel=row.get("channel", str),
            pattern=row.get("build", str),
            exact=exact,
            first_build_number=row.optional_count("first_build_number") or 0,
            also=row.each("also", str),
            builds_per_level=row.optional_count("builds_per_level"),
        )
        pythons, size = row.get("python", files.python_span), row.optional_count("megabytes")
        for platform in row.each("platforms", Platform):
            build = Build(
                "conda", platform, "tensorflow", pythons, None, size, cuda, evidence, origin
            )
            yield from ((release, build) for release in row.get("releases", span))


def read_gpu_code(row: Table, evidence: Evidence) -> GpuCode:
    ptx = row.each("ptx", lambda text: (parse_capability(text.removesuffix("a")), text[-1] == "a"))
    mostly_ptx = row.optional("mostly_ptx", parse_capability)
    return GpuCode(
        machine_code=row.each("machine_code", parse_capability),
        portable_ptx=tuple(target for target, specific in ptx if not specific),
        specific_ptx=tuple(target for target, specific in ptx if specific),
        mostly_ptx=mostly_ptx,
        ptx_cuda=row.get("ptx_cuda", version) if mostly_ptx else None,
        evidence=evidence,
    )
