"""Reading what the matrix says of NVIDIA's libraries and compiler."""

from collections.abc import Collection, Mapping

from packaging.specifiers import SpecifierSet

from tfenv.base.tables import Table, one_of
from tfenv.base.values import Platform, parse_capability, parse_glibc
from tfenv.matrix.files import MatrixFiles, version
from tfenv.matrix.model import Compiler, Drivers, Layout, Library, LibrarySet


def read_libraries(
    files: MatrixFiles, drivers: Drivers, channels: Collection[str]
) -> dict[str, Library]:
    libraries = {}
    for name, row in files.open("libraries.toml").named_tables("libraries").items():
        library = libraries[name] = Library(
            name=name,
            cuda=row.optional("cuda", version),
            cudnn=row.optional("cudnn", version),
            ptxas=row.optional("ptxas", version),
            capabilities=row.each("capabilities", parse_capability),
            doubtful_below=row.optional("doubtful_below", parse_capability),
            platforms=row.each("platforms", Platform),
            unconfirmed_on=row.each("unconfirmed_on", Platform),
            glibc=row.optional("glibc", parse_glibc),
            conda=row.each("conda", str),
            channels=row.each("channels", one_of(channels, "channel")),
            pip=row.each("pip", str),
            aliases=row.texts("aliases"),
            megabytes=row.optional_count("megabytes"),
            evidence=files.evidence(row),
        )
        for key, cuda in (("cuda", library.cuda), ("ptxas", library.ptxas)):
            if cuda and not drivers.shipped_with(cuda, "linux"):
                row.fail(key, f"drivers.toml has no driver for CUDA {cuda}")
        if library.cudnn and len(library.capabilities) != 2:
            row.fail("capabilities", "expected the oldest and the newest capability")
        if library.conda and not library.channels:
            row.fail("channels", "missing")
    return libraries


def read_sets(
    table: Table, key: str, libraries: Mapping[str, Library], cudnn: SpecifierSet
) -> tuple[LibrarySet, ...]:
    known = one_of(libraries, "library")

    def parse(text: str) -> LibrarySet:
        members = tuple(libraries[known(name.strip())] for name in text.split("+"))
        cudas = [member.cuda for member in members if member.cuda]
        cudnns = [member.cudnn for member in members if member.cudnn]
        if len(cudas) != 1 or len(cudnns) != 1:
            raise ValueError("a set needs exactly one CUDA and one cuDNN")
        if cudnns[0] not in cudnn:
            raise ValueError(f"cuDNN {cudnns[0]} does not satisfy {cudnn}")
        ptxas = next((member.ptxas for member in members if member.ptxas), None)
        return LibrarySet(members, cudas[0], cudnns[0], ptxas)

    return table.each(key, parse)


def read_layout(files: MatrixFiles, known: Layout) -> Layout:
    """``known``, with each key that the files give replaced."""
    if "layout" not in files.open("libraries.toml"):
        return known
    table = files.open("libraries.toml").table("layout")
    files.evidence(table)
    return known._replace(**{key: table.each(key, str) for key in Layout._fields if key in table})


def read_compilers(files: MatrixFiles, known: tuple[Compiler, ...]) -> tuple[Compiler, ...]:
    """``known`` and the files' entries, of which each states what changed since the one before."""
    compilers = list(known)
    for row in files.open("cuda_builds.toml").tables("compilers"):
        files.evidence(row)
        last = compilers[-1] if compilers else Compiler(version("0"), (), False, False, (), False)
        compiler = Compiler(
            first=row.get("from", version),
            roots=(*last.roots, *row.each("more_roots", str)),
            needs_ptxas=row.flag("needs_ptxas", last.needs_ptxas),
            falls_back_to_driver=row.flag("falls_back_to_driver", last.falls_back_to_driver),
            never_falls_back_on=row.each("never_falls_back_on", Platform)
            or last.never_falls_back_on,
            has_first_use_kernels=row.flag("first_use_kernels", last.has_first_use_kernels),
        )
        if compiler.first <= last.first:
            row.fail("from", f"expected a release after {last.first}")
        compilers.append(compiler)
    return tuple(compilers)
