"""Packages that a project lists only because they happened to be installed."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from tfenv.base.requirements import Dependency, from_index, package_name
from tfenv.importer.code import Code
from tfenv.importer.model import file_of
from tfenv.importer.packages import SortedEntries
from tfenv.matrix.code_knowledge import load_code_knowledge
from tfenv.matrix.model import Matrix
from tfenv.matrix.project_knowledge import load_knowledge

# Nobody pins by hand this many well-known packages that the code does not import.
_UNUSED_IN_A_FREEZE = 15


def spare_needs(found: SortedEntries, code: Code, matrix: Matrix) -> set[Dependency]:
    """The lesser-known ones that the code does not import. PyPI may well lack them."""
    providers = load_code_knowledge(matrix.folder).providers
    modules = code.first_imports()
    imported = {package_name(module) for module in modules}
    imported.update(name for module in modules for name in providers.get(module, ()))
    known = {*load_knowledge(matrix.folder).on_pypi, *matrix.companions}
    known.update(name for names in providers.values() for name in names)
    unused = [need for need in found.needs if need.name not in imported]
    frozen = _unknown_in_a_freeze(unused, known) if modules else ()
    return {*found.guessed.intersection(unused), *frozen}


def _unknown_in_a_freeze(
    unused: Sequence[Dependency], known: Collection[str]
) -> Iterator[Dependency]:
    pins_by_file = defaultdict(list)
    for need in unused:
        if (parsed := from_index(need.text)) and str(parsed.specifier).startswith("=="):
            pins_by_file[file_of(need.origin)].append(need)
    for pins in pins_by_file.values():
        if sum(pin.name in known for pin in pins) >= _UNUSED_IN_A_FREEZE:
            yield from (pin for pin in pins if pin.name not in known)
