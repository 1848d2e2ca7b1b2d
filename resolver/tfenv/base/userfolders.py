"""tfenv's folders in the user's home. ~/.tfenv is Terraform's version manager's, not ours."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import platformdirs

from tfenv.base.errors import OperationFailed

# Where a user without a home has settings: nothing can be found or made below it.
NO_HOME = Path(os.devnull, "no-home-folder")


def home_folder() -> Path:
    home = os.path.expanduser("~")
    return NO_HOME if home == "~" else Path(home)


def config_folder() -> Path:
    return _own_folder(platformdirs.user_config_path)


def data_folder() -> Path:
    return _own_folder(platformdirs.user_data_path)


def cache_folder() -> Path:
    """Always a folder of tfenv's own, so that `tfenv cache clean` can empty it."""
    moved = folder_from("TFENV_CACHE_DIR")
    return moved / "tfenv" if moved else _own_folder(platformdirs.user_cache_path)


def require_writable(folder: Path, what: str, hint: str) -> None:
    existing = next(each for each in (folder, *folder.parents) if os.path.exists(each))
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        is_homeless = folder.is_relative_to(NO_HOME)
        cause = "there is no home folder" if is_homeless else f"{existing} is not writable"
        raise OperationFailed("read-only", f"tfenv cannot write {what}: {cause}.", [hint])


def folder_from(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(os.path.expanduser(value)).resolve() if value else None


def _own_folder(usual: Callable[[str, Literal[False]], Path]) -> Path:
    with suppress(RuntimeError):
        if (folder := usual("tfenv", False)).is_absolute():
            return folder
    return NO_HOME
