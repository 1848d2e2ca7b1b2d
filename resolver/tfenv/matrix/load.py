"""Loading the matrix. Releases and CUDA libraries have modules of their own."""

from functools import cache
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfenv.base.tables import Table, one_of, read_shipped_toml
from tfenv.base.values import DriverVersion, Platform, parse_capability, parse_driver
from tfenv.matrix.companions import read_clashes, read_companions, read_frameworks
from tfenv.matrix.files import MatrixFiles, version
from tfenv.matrix.libraries import read_compilers, read_layout, read_libraries, read_sets
from tfenv.matrix.model import (
    Architecture,
    Citation,
    Drivers,
    GpuModel,
    Layout,
    Matrix,
    OtherVendor,
    PluginDevice,
)
from tfenv.matrix.releases import ReleaseReader


@cache
def shipped_matrix() -> Matrix:
    package = Path(__file__).parents[1]
    in_checkout = package.parents[1] / "compat_matrix"
    in_wheel = package / "compat_matrix"
    return load_matrix(in_wheel if in_wheel.is_dir() else in_checkout)


def load_matrix(folder: Path) -> Matrix:
    files = MatrixFiles(folder)
    main = files.main
    channels = main.named_tables("channels")
    channel_terms = {name: _read_terms(files, table) for name, table in channels.items()}
    drivers = _read_drivers(files)
    libraries = read_libraries(files, drivers, channel_terms)
    releases = ReleaseReader(files, libraries, {})
    dependencies = files.open("dependencies.toml")
    architectures_file = files.open("architectures.toml")
    architectures = read_architectures(files, architectures_file)
    gpus_file = files.open("gpus.toml")
    gpus = read_gpus(files, gpus_file, architectures)
    safe_cuda, wsl2 = architectures_file.table("oldest_safe_cuda"), main.table("wsl2")
    files.evidence(safe_cuda)
    files.evidence(wsl2)
    files.evidence(floors := files.open("libraries.toml").table("cudnn_floors"))
    files.evidence(zlib := files.open("libraries.toml").table("cudnn_zlib"))
    matrix = Matrix(
        version=main.get("version", str),
        folder=folder,
        releases=releases.read(),
        pythons=files.pythons,
        oldest_python=main.get("oldest_python", version),
        other_megabytes=main.count("other_megabytes"),
        longest_windows_path=main.count("longest_windows_path"),
        drivers=drivers,
        libraries=libraries,
        layout=read_layout(files, Layout()),
        plugin_devices=tuple(
            _read_device(row) for row in files.open("metal.toml").tables("devices")
        ),
        cudnn_floors={version(k): version(v) for k, v in floors.texts("from").items()},
        cudnns_with_zlib=zlib.get("versions", SpecifierSet),
        empty_gpu_version=main.get("empty_gpu_version", str),
        other_sets=read_sets(
            files.open("cuda_builds.toml"), "other_sets", libraries, SpecifierSet()
        ),
        pypi_names=dependencies.texts("pypi_names"),
        architectures=architectures,
        safe_cuda_from_capability=safe_cuda.get("from_capability", parse_capability),
        oldest_safe_cuda=safe_cuda.get("cuda", version),
        wsl2_oldest_capability=wsl2.get("oldest_capability", parse_capability),
        wsl2_driver=wsl2.get("driver", parse_driver),
        gpus=gpus,
        arm_only_gpus=gpus_file.each("arm_only", one_of([gpu.name for gpu in gpus], "GPU")),
        other_vendors=tuple(_read_vendor(files, row) for row in gpus_file.tables("other_vendors")),
        cautions=releases.cautions(),
        compilers=read_compilers(files, ()),
        companions=read_companions(files, releases.span),
        frameworks=read_frameworks(files, releases.span, libraries),
        clashes=read_clashes(files),
        source_only=dependencies.each("source_only", str),
        channel_terms=channel_terms,
        sources=files.sources,
    )
    files.finish()
    return matrix


def tested_versions(matrix: Matrix, line: Version) -> dict[str, str]:
    """The versions of a line's dependencies that were seen to work. Only locking needs them."""
    path = matrix.folder / "tested" / f"{line}.toml"
    if not path.exists():
        return {}
    versions = read_shipped_toml(path).table("versions")
    return {name: str(versions.get(name, version)) for name in versions}


def _read_terms(files: MatrixFiles, channel: Table) -> str | None:
    if "terms" not in channel:
        return None
    files.evidence(channel)
    return channel.get("terms", str)


def _read_vendor(files: MatrixFiles, row: Table) -> OtherVendor:
    files.evidence(row)
    routes = {Platform(name): route for name, route in row.texts("routes").items()}
    return OtherVendor(row.get("name", str), row.get("pattern", str), routes)


def _read_device(row: Table) -> PluginDevice:
    return PluginDevice(
        accelerator=row.get("accelerator", str),
        title=row.get("title", str),
        platform=row.get("platform", Platform),
        package=row.get("package", str),
        has_xla=row.flag("xla"),
    )


def read_shipped_drivers(
    files: MatrixFiles,
) -> tuple[dict[Version, dict[str, DriverVersion]], list[Citation]]:
    shipped = {}
    citations: list[Citation] = []
    for group in files.open("drivers.toml").tables("shipped"):
        citations += files.evidence(group)
        for cuda, row in group.named_tables("cuda").items():
            shipped[group.key_as(cuda, version)] = _by_family(row)
    return shipped, citations


def _by_family(row: Table) -> dict[str, DriverVersion]:
    return {family: row.get(family, parse_driver) for family in ("linux", "windows")}


def _read_drivers(files: MatrixFiles) -> Drivers:
    shipped, citations = read_shipped_drivers(files)
    floors = files.open("drivers.toml").table("minor_version_floors")
    rows = floors.named_tables("cuda")
    by_major = {floors.key_as(major, int): _by_family(row) for major, row in rows.items()}
    return Drivers(shipped, by_major, (*citations, *files.evidence(floors)))


def read_architectures(files: MatrixFiles, file: Table) -> dict[Version, Architecture]:
    architectures = {}
    for row in file.tables("architectures"):
        architecture = Architecture(
            name=row.get("name", str),
            first_cuda=row.get("first_cuda", version),
            last_cuda=row.optional("last_cuda", version),
            last_driver=row.optional("last_driver", parse_driver),
            evidence=files.evidence(row),
        )
        for capability in row.each("capabilities", parse_capability):
            if capability in architectures:
                row.fail("capabilities", f"{capability} belongs to an earlier architecture")
            architectures[capability] = architecture
    return architectures


def read_gpus(
    files: MatrixFiles, file: Table, architectures: dict[Version, Architecture]
) -> tuple[GpuModel, ...]:
    gpus = []
    for group in file.tables("gpus"):
        files.evidence(group)
        names = group.table("names")
        for key in names:
            capability = names.key_as(key, parse_capability)
            if capability not in architectures:
                names.fail(key, "no architecture has this capability")
            gpus += [GpuModel(name, capability) for name in names.each(key, str)]
    return tuple(gpus)
