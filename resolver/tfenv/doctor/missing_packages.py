"""All that must be added for a missing package, as only the environment and the project show."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tfenv.base.requirements import package_name
from tfenv.base.values import either
from tfenv.doctor.failing_files import source_of, tree_of
from tfenv.doctor.subject import Subject
from tfenv.faults.catalogue import Finding
from tfenv.faults.change import Change
from tfenv.faults.imports.stated_absence import asked_extra
from tfenv.faults.parsing.frames import Frame
from tfenv.importer.source import Source
from tfenv.importer.tree import Tree
from tfenv.importer.uses import imports_of
from tfenv.matrix.code_knowledge import load_code_knowledge

_MISSING = "package-missing"


def with_declared_extra(finding: Finding, subject: Subject) -> Finding:
    """An error may name anything, so the extra must be one that an installed package declares."""
    asked = asked_extra(finding.line or "") if finding.code == _MISSING else None
    if finding.change or not asked or not (package := subject.packages.get(package_name(asked[0]))):
        return finding
    declared = re.findall(r"extra *== *['\"]([\w.-]+)", " ".join(package.requires))
    if package_name(asked[1]) not in map(package_name, declared):
        return finding
    extra = f"{package.name}[{asked[1]}]"
    message = f"The error asks for {extra}, a part of {package.name} that is installed separately."
    finding = finding._replace(message=message, advice=f"Add {extra}.", is_certain=True)
    return finding.cured_by(Change((f"{extra}=={package.version}",)))


def with_later_imports(
    finding: Finding, frames: Sequence[Frame], subject: Subject, folder: Path
) -> Finding:
    """Python stops at the first missing import, and each further one would cost another run."""
    named = finding.change.packages
    if finding.code != _MISSING or not named:
        return finding
    importing = (frame for frame in frames if frame.is_import and frame.is_module_level)
    if not (sources := list(filter(None, (source_of(frame, folder) for frame in importing)))):
        return finding
    tree = tree_of(folder)
    lacking = (each for source in sources for each in _lacking_in(source, subject, tree))
    if not (more := [each for each in dict.fromkeys(lacking) if each not in named]):
        return finding
    also = either([package_name(each) for each in more], "and")
    finding = finding._replace(message=f"{finding.message} Later imports also need {also}.")
    change = finding.change._replace(packages=(*named, *more))
    return finding.with_more_advice("Add those too.").cured_by(change)


def _lacking_in(source: Source, subject: Subject, tree: Tree) -> Iterator[str]:
    """The known packages that this file always imports, and the environment lacks."""
    searched = source.searched_folders()
    providers = load_code_knowledge(subject.matrix.folder).providers
    for each in imports_of(source):
        if each.is_indented or each.is_guarded or each.module not in providers:
            continue
        is_own = tree.holds(each.module, source.name, True, searched)
        is_installed = any(package_name(p) in subject.packages for p in providers[each.module])
        if not (is_own or is_installed or subject.has_module(each.module)):
            yield providers[each.module][0]
