"""The project's files, and those of them that a traceback passes through."""

from pathlib import Path

from tfenv.faults.parsing.frames import PROJECT, Frame
from tfenv.importer.model import Reading
from tfenv.importer.source import Source
from tfenv.importer.tree import Tree, find_files


def tree_of(folder: Path) -> Tree:
    return find_files(Reading(root=folder, base=folder), folder)


def source_of(frame: Frame, folder: Path) -> Source | None:
    """None if it lies elsewhere, if the log is of another file, or if this has changed since."""
    if frame.owner != PROJECT:
        return None
    path = (folder / frame.path).resolve()
    if not path.is_relative_to(folder.resolve()):
        return None
    source = Source(path, path.relative_to(folder.resolve()).as_posix())
    return source if frame.source in source.written else None
