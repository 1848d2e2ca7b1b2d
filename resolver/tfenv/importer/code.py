"""What a project's code takes from other packages, and how much each file counts."""

import builtins
import re
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from tfenv.base.parallel import shared_map
from tfenv.base.textfiles import MEBIBYTE
from tfenv.importer.model import Lookup, Reading
from tfenv.importer.source import Source
from tfenv.importer.tree import TOO_LARGE, Tree, find_files, lies_aside
from tfenv.importer.uses import (
    Import,
    Mention,
    bare_calls,
    imports_of,
    keywords_at,
    mentions_of,
    sure_aliases,
)
from tfenv.matrix.code_knowledge import CodeKnowledge, Sign
from tfenv.matrix.names import CALLED, covered_modules, name_table

MOST_CODE_BYTES = 32 * MEBIBYTE
_MOST_MENTIONS = 5000
_BATCH = 50
# Modules of Python 2 that Python 3 has under other names.
_OF_PYTHON_2 = re.compile(
    "BaseHTTPServer|ConfigParser|HTMLParser|Queue|SocketServer|c?StringIO|Tkinter|__builtin__"
    "|cPickle|commands|httplib|thread|urllib2|urlparse"
)
# Modules that later Pythons dropped, and so may be missing from the one that runs tfenv.
_ONCE_STANDARD = {
    "aifc",
    "audioop",
    "cgi",
    "distutils",
    "imghdr",
    "imp",
    "lib2to3",
    "parser",
    "pipes",
}
_STANDARD = {*sys.stdlib_module_names, *_ONCE_STANDARD, "__main__"}
FRAMEWORKS = ("tensorflow", "keras", "tf_keras")


class Use(NamedTuple):
    """A dotted name, or one keyword ``argument`` of a call of it."""

    name: str
    argument: str | None = None

    @property
    def module(self) -> str:
        return self.name.partition(".")[0]

    def __str__(self) -> str:
        if self.argument is None:
            return self.name
        return f"{self.name}({'' if self.argument == CALLED else f'{self.argument}='})"


@dataclass(slots=True, eq=False)
class CodeFile:
    """``uses`` and ``signs`` give the offset of the first of each that is not guarded.

    ``modules`` has the same uses by the module that they begin with. A file that
    ``stands_alone`` neither imports another of the project's, nor is imported.
    """

    source: Source
    path: str
    imports: list[Import] = field(default_factory=list)
    own_imports: list[Import] = field(default_factory=list)
    old_imports: list[Import] = field(default_factory=list)
    uses: dict[Use, int] = field(default_factory=dict)
    signs: dict[Sign, int] = field(default_factory=dict)
    modules: dict[str, dict[Use, int]] = field(default_factory=dict)
    is_main: bool = True
    stands_alone: bool = False
    python_2_offset: int | None = None

    @property
    def inherits_names(self) -> bool:
        """With ``import *``, the project's own modules pass on what they have imported."""
        return any(each.alias == "*" for each in self.own_imports)


class Code(NamedTuple):
    """``cuda`` has the files that nvcc would compile."""

    files: list[CodeFile]
    cuda: list[str]

    def first_imports(self) -> dict[str, tuple[CodeFile, Import]]:
        """By module, the first import that is not guarded, at the top of a main file if any is."""
        found: dict[str, tuple[CodeFile, Import]] = {}
        for file in sorted(self.files, key=lambda file: not file.is_main):
            for each in (each for each in file.imports if not each.is_guarded):
                first_file, first = found.setdefault(each.module, (file, each))
                if (
                    first.is_indented
                    and not each.is_indented
                    and file.is_main >= first_file.is_main
                ):
                    found[each.module] = file, each
        return found

    def origin_of_word(self, word: str, before: str = "") -> str | None:
        """Where the main code first has it, also in a string. ``before`` is a pattern."""
        sources = (file.source for file in self.files if file.is_main)
        for source in (source for source in sources if word in source.written):
            for number, line in enumerate(source.written.split("\n"), start=1):
                if re.search(rf"{before}{re.escape(word)}\b", line.partition("#")[0]):
                    return source.origin_of_line(number)
        return None

    def lookups(self, other_frameworks: Collection[str]) -> list[Lookup]:
        """The first place of each name, in the main code if there is one.

        A module that only some function imports, or another framework, is for an optional part.
        """
        first = self.first_imports()
        needed = {module for module, (_, each) in first.items() if not each.is_indented}
        needed = needed.difference(other_frameworks).union(FRAMEWORKS)
        found: dict[str, Lookup] = {}
        for file in sorted(self.files, key=lambda file: not file.is_main):
            imported = {each.name.removesuffix(".*") for each in file.imports}
            for use, offset in file.uses.items():
                if use.name not in found and use.module in first:
                    is_main, origin = (
                        file.is_main and use.module in needed,
                        file.source.origin(offset),
                    )
                    found[use.name] = Lookup(use.name, origin, use.name in imported, is_main)
        return list(found.values())


class CodeScanner:
    def __init__(self, reading: Reading, knowledge: CodeKnowledge, matrix_folder: Path) -> None:
        self._reading, self._knowledge, self._folder = reading, knowledge, matrix_folder
        self._covered = covered_modules(matrix_folder)
        self._about = cache(self._about_name)

    def scan(self, place: Path) -> Code:
        tree = find_files(self._reading, place)
        files = list(self._read_all(tree))
        _mark_what_lies_aside(files)
        if inheriting := [file for file in files if file.inherits_names]:
            shared = _shared_aliases(files)
            for file in inheriting:
                self._find_uses(file, shared)
        text = "\n".join(file.source.text for file in files)
        modules = {each.module for file in files for each in file.imports}
        signs = [sign for sign in self._knowledge.signs if modules.intersection(sign.modules)]
        signs = [sign for sign in signs if sign.word in text]
        signs = [sign for sign in signs if not (sign.unless and sign.unless in text)]
        for file in files:
            _find_signs(file, signs)
        return Code(files, [self._reading.shown(tree.folder / path) for path in tree.cuda])

    def _read_all(self, tree: Tree) -> Iterator[CodeFile]:
        """The main code first, for as long as the limit of size allows."""
        paths = sorted(tree.code, key=lambda path: lies_aside(path, set()))
        batches = [paths[at : at + _BATCH] for at in range(0, len(paths), _BATCH)]
        home, budget = self._reading.shown(tree.folder / "x").removesuffix("x"), MOST_CODE_BYTES

        def read(batch: Sequence[str]) -> list[CodeFile]:
            return [self._read(tree, path, home) for path in batch]

        with closing(shared_map(read, batches)) as results:
            for file in chain.from_iterable(results):
                budget -= len(file.source.written) + 500
                if budget < 0:
                    self._reading.report(self._reading.shown(tree.folder), "the code", TOO_LARGE)
                    return
                yield file

    def _read(self, tree: Tree, path: str, home: str) -> CodeFile:
        """With all that can be known of it without the other files."""
        name = home + path if path.isprintable() else self._reading.shown(tree.folder / path)
        file = CodeFile(Source(f"{tree.folder}/{path}", name), path)
        file.python_2_offset = file.source.python_2_offset()
        searched = file.source.searched_folders()
        for each in imports_of(file.source):
            module = each.module
            is_well_known = module in self._knowledge.providers
            if not module or tree.holds(module, path, is_well_known, searched):
                file.own_imports.append(each)
            elif _OF_PYTHON_2.fullmatch(module):
                file.old_imports.append(each)
            elif module not in _STANDARD and module.isidentifier():
                file.imports.append(each)
        if not file.inherits_names:
            self._find_uses(file, {})
        return file

    def _find_uses(self, file: CodeFile, shared: Mapping[str, Import]) -> None:
        source, taken = file.source, {each.alias for each in file.own_imports}
        own = sure_aliases([*file.imports, *file.own_imports])
        aliases = {alias: each for alias, each in own.items() if alias not in taken}
        inherited = shared.keys() - {each.alias for each in file.imports}
        aliases |= {alias: shared[alias] for alias in inherited}
        mentions = [
            Mention(i.name.removesuffix(".*"), i.offset, None)
            for i in file.imports
            if not i.is_guarded
        ]
        mentions += [*mentions_of(source, aliases), *self._starred(file)]
        mentions = mentions[:_MOST_MENTIONS]
        if source.guards:
            mentions = [each for each in mentions if not source.is_guarded(each.offset)]
        for name, offset, arguments_at in mentions:
            use, module, changing = self._about(name)
            uses = file.modules.get(module) or file.modules.setdefault(module, {})
            if use not in uses:
                uses[use] = file.uses[use] = offset
            if arguments_at and changing:
                wanted = changing.keys() - {CALLED}
                given = (CALLED, *keywords_at(source.text, arguments_at, wanted))
                for use in (Use(name, argument) for argument in given if argument in changing):
                    uses[use] = file.uses.setdefault(use, offset)

    def _starred(self, file: CodeFile) -> Iterator[Mention]:
        """Calls of names that only one ``from ... import *`` can have brought."""
        stars = [each for each in file.imports if each.alias == "*" and not each.is_guarded]
        holders = {
            each.name[:-2]: name_table(self._folder, each.module).namespace(each.name[:-2]).names
            for each in stars
            if each.module in self._covered
        }
        named = {each.alias for each in (*file.imports, *file.own_imports)}
        for name, call in bare_calls(file.source).items() if holders else ():
            homes = [path for path, names in holders.items() if name in names]
            if len(homes) == 1 and name not in named and not hasattr(builtins, name):
                yield call._replace(name=f"{homes[0]}.{name}")

    def _about_name(self, name: str) -> tuple[Use, str, Mapping[str, int]]:
        """Its use, its module, and the keyword arguments that only some releases take."""
        module = name.partition(".")[0]
        table = name_table(self._folder, module) if module in self._covered else None
        return Use(name), module, table.changing_arguments(name) if table else {}


def _mark_what_lies_aside(files: Sequence[CodeFile]) -> None:
    """Notebooks, and then examples, are the main code where nothing else uses TensorFlow."""
    imported: set[str] = set()
    for file in (file for file in files if not lies_aside(file.path, set())):
        imported.update(part for each in file.own_imports for part in each.name.split("."))

    # A module that is imported only after a test is one of several, for different versions.
    own_imports = [each for file in files for each in file.own_imports]
    plain = {part for each in own_imports if not each.is_guarded for part in each.name.split(".")}
    chosen = {part for each in own_imports for part in each.name.split(".")} - plain

    def rank(file: CodeFile) -> int:
        is_chosen = _module_name(file) in chosen
        return 2 if is_chosen or lies_aside(file.path, imported) else int(file.source.is_notebook)

    ranks = {file: rank(file) for file in files}
    using = (file for file in files if any(each.module in FRAMEWORKS for each in file.imports))
    last = min((ranks[file] for file in using), default=min(ranks.values(), default=0))
    for file in files:
        file.is_main = ranks[file] <= last
        file.stands_alone = not (file.own_imports or _module_name(file) in plain)


def _module_name(file: CodeFile) -> str:
    return file.path.removesuffix("/__init__.py").rpartition("/")[2].removesuffix(".py")


def _shared_aliases(files: Sequence[CodeFile]) -> dict[str, Import]:
    """Such as tf and np, where the whole project agrees on them."""
    imports = [each for file in files for each in file.imports]
    return {alias: each for alias, each in sure_aliases(imports).items() if not each.is_from}


def _find_signs(file: CodeFile, signs: Sequence[Sign]) -> None:
    source = file.source
    for sign in signs:
        if file.modules.keys().isdisjoint(sign.modules) or sign.word not in source.text:
            continue
        if not file.modules.keys().isdisjoint(sign.not_beside):
            continue
        offsets = (found.start() for found in re.finditer(sign.pattern, source.text))
        offset = next((each for each in offsets if not source.is_guarded(each)), None)
        if offset is not None:
            file.signs[sign] = offset
