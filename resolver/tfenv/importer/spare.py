"""Packages that a project lists only because they happened to be installed."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from tfenv.base.requirements import UNUSED, Dependency, from_index, package_name
from tfenv.importer.code import FRAMEWORKS, Code
from tfenv.importer.model import file_of
from tfenv.importer.packages import SortedEntries
from tfenv.matrix.code_knowledge import load_code_knowledge
from tfenv.matrix.model import Matrix
from tfenv.matrix.project_knowledge import load_knowledge

# Nobody pins by hand this many well-known packages that the code does not import.
_UNUSED_IN_A_FREEZE = 15


def spare_needs(found: SortedEntries, code: Code, matrix: Matrix) -> dict[Dependency, Dependency]:
    """The lesser-known ones that the code does not import, each with the need to infer for it."""
    knowledge, modules = load_code_knowledge(matrix.folder), code.first_imports()
    holders = {module: knowledge.providers.get(module, ()) for module in modules}
    imported = {*map(package_name, modules), *chain.from_iterable(holders.values())}
    known = {*load_knowledge(matrix.folder).on_pypi, *matrix.companions}
    known.update(chain.from_iterable(knowledge.providers.values()))
    unused = [need for need in found.needs if need.name not in imported]
    frozen = _unknown_in_a_freeze(unused, known) if modules else ()
    # Any of them may hold a module whose package is not known.
    listed = {need.name for need in found.needs}
    unknown = {m for m in modules if not holders[m] and package_name(m) not in listed}
    mark = "" if unknown.difference(FRAMEWORKS, knowledge.with_tensorflow) else UNUSED
    spare = {need: need._replace(origin=need.origin + mark) for need in frozen}
    return spare | {need: need for need in found.guessed.intersection(unused)}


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
