"""Adding to the shipped matrix: a site's own data, and releases derived by `matrix update`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from packaging.version import InvalidVersion, Version

from tfenv.base.userfolders import data_folder
from tfenv.matrix import load
from tfenv.matrix.files import MatrixFiles
from tfenv.matrix.libraries import read_compilers, read_layout, read_libraries
from tfenv.matrix.model import Matrix, Release
from tfenv.matrix.releases import ReleaseReader
from tfenv.matrix.spans import Spans


def derived_folder() -> Path:
    return data_folder() / "derived"


def with_overlays(matrix: Matrix, site: Sequence[Path]) -> Matrix:
    """``site`` holds files, or folders of them. A derived release gives way to a known one."""
    for path in site:
        for file in sorted(path.glob("*.toml")) if path.is_dir() else [path]:
            matrix = apply_overlay(matrix, file)
    derived = {_release_named(file): file for file in derived_folder().glob("*.toml")}
    for release in sorted(filter(None, derived)):
        if release not in matrix.releases:
            matrix = apply_overlay(matrix, derived[release])
        elif release != max(filter(None, derived)):
            # A later derived file may name the libraries of an earlier one.
            matrix = replace(matrix, libraries=apply_overlay(matrix, derived[release]).libraries)
    return matrix


def apply_overlay(matrix: Matrix, path: Path) -> Matrix:
    files = MatrixFiles(path, matrix.sources, matrix.pythons)
    table = files.main
    hidden = table.optional("hide", Spans(list(matrix.releases), "release")) or ()
    known = {v: release for v, release in matrix.releases.items() if v not in hidden}
    if not known:
        table.fail("hide", "no release would be left")
    shipped, _ = load.read_shipped_drivers(files)
    drivers = replace(matrix.drivers, shipped={**matrix.drivers.shipped, **shipped})
    libraries = {**matrix.libraries, **read_libraries(files, drivers, matrix.channel_terms)}
    architectures = {**matrix.architectures, **load.read_architectures(files, table)}
    reader = ReleaseReader(files, libraries, known)
    releases = {v: _merged(added, known) for v, added in reader.read().items()}
    extended = replace(
        matrix,
        releases=releases,
        pythons=files.pythons,
        drivers=drivers,
        libraries=libraries,
        layout=read_layout(files, matrix.layout),
        compilers=read_compilers(files, matrix.compilers),
        architectures=architectures,
        gpus=(*matrix.gpus, *load.read_gpus(files, table, architectures)),
        cautions=(*matrix.cautions, *reader.cautions()),
        sources=files.sources,
    )
    files.finish()
    return extended


def _merged(added: Release, known: dict[Version, Release]) -> Release:
    """The overlay's builds come first. A new patch inherits the limits of its line."""
    if old := known.get(added.version):
        builds, limits = added.builds + old.builds, old.limits + added.limits
        return replace(old, builds=builds, limits=limits, metal=added.metal or old.metal)
    same_line = [release for release in known.values() if release.line == added.line]
    inherited = [limit for release in same_line[-1:] for limit in release.limits if limit.why]
    return replace(added, needs_avx=True, limits=(*added.limits, *inherited))


def _release_named(file: Path) -> Version | None:
    try:
        return Version(file.stem)
    except InvalidVersion:
        return None
