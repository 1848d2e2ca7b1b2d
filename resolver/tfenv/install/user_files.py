"""Taking the user's own files along from one build to the next."""

import filecmp
import os
import shutil
from pathlib import Path

from tfenv.prefix.prefix import Prefix


def portable(names: list[str]) -> list[str]:
    """A file among the packages is a patch to them, which a new build must not get."""
    return [name for name in names if "site-packages/" not in name]


def link_files(names: list[str], source: Prefix, target: Prefix) -> None:
    """Gives the target each file for which it has room. The source keeps its own."""
    for name in names:
        old, new = source.path / name, target.path / name
        parents = [target.path / parent for parent in Path(name).parents]
        if os.path.lexists(new) or any(p.is_symlink() or p.is_file() for p in parents):
            continue
        new.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(old, new, follow_symlinks=False)
        except (OSError, NotImplementedError):
            if old.is_symlink() or old.is_file():
                partial = new.with_name(f".{new.name}.{os.getpid()}.partial")
                os.replace(shutil.copy2(old, partial, follow_symlinks=False), new)


def unlink_copies(names: list[str], source: Prefix, target: Prefix) -> None:
    """Deletes from the source each file that the target has too."""
    for name in names:
        if has_same_file(name, source, target):
            (source.path / name).unlink()


def has_same_file(name: str, source: Prefix, target: Prefix) -> bool:
    old, new = source.path / name, target.path / name
    if old.is_symlink() or new.is_symlink():
        return old.is_symlink() and new.is_symlink() and os.readlink(old) == os.readlink(new)
    return new.exists() and (old.samefile(new) or filecmp.cmp(old, new, shallow=False))
