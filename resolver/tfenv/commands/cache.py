"""tfenv cache: what takes up space, and freeing it."""

import os
import shutil
from pathlib import Path
from typing import Any

from tfenv.base.progress import Progress
from tfenv.base.userfolders import cache_folder
from tfenv.install.store import Store
from tfenv.prefix.jobs import running_job
from tfenv.request.project import Project

_PARTS = {
    "uv": "wheels",
    "rattler": "conda packages and indexes",
    "conda": "packages of conda, mamba and micromamba",
    "conda-indexes": "indexes of conda, mamba and micromamba",
    "downloads": "other downloads",
    "bytecode": "compiled Python files",
    "pythons": "Pythons for reading source archives",
    "fashion-mnist": "the data set",
    "other": "the engines' other files",
    "tmp": "temporary files",
}


def describe_caches(project: Project) -> dict[str, Any]:
    """A file that is linked from several places counts once, for the first."""
    seen: set[tuple[int, int]] = set()
    places = [(what, cache_folder() / name) for name, what in _PARTS.items()]
    for store in _stores(project):
        unused = (prefix.path for prefix in store.superseded() if not running_job(prefix.path))
        places += [(f"superseded {store.name}", path) for path in unused]
    entries = []
    for what, path in places:
        if path.is_dir():
            entries.append({"what": what, "path": str(path), "bytes": _size(path, seen)})
    return {"ok": True, "folder": str(cache_folder()), "entries": entries}


def clean_caches(project: Project, progress: Progress) -> None:
    """Environments in use keep working, since their files are links or copies."""
    for store in _stores(project):
        with store.exclusively(progress):
            store.delete(store.superseded(), progress)
    for folder in (cache_folder() / name for name in _PARTS):
        if folder.is_dir() and not folder.is_symlink():
            shutil.rmtree(folder)


def _stores(project: Project) -> list[Store]:
    return [Store(project, name) for name in Store.names(project, with_unfinished=True)]


def _size(folder: Path, seen: set[tuple[int, int]]) -> int:
    total = 0
    for parent, _, files in os.walk(folder):
        for found in (os.lstat(os.path.join(parent, name)) for name in files):
            if found.st_nlink == 1 or (found.st_dev, found.st_ino) not in seen:
                total += found.st_size
            if found.st_nlink > 1:
                seen.add((found.st_dev, found.st_ino))
    return total
