"""tfenv's folders in the user's home. ~/.tfenv is Terraform's version manager's, not ours."""

import os
from pathlib import Path

import platformdirs


def config_folder() -> Path:
    return platformdirs.user_config_path("tfenv", appauthor=False)


def data_folder() -> Path:
    return platformdirs.user_data_path("tfenv", appauthor=False)


def cache_folder() -> Path:
    """Always a folder of tfenv's own, so that `tfenv cache clean` can empty it."""
    moved = folder_from("TFENV_CACHE_DIR")
    return moved / "tfenv" if moved else platformdirs.user_cache_path("tfenv", appauthor=False)


def folder_from(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser().resolve() if value else None
