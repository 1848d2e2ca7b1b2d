"""Scripts that run in another Python, as old as 3.6, and cannot import tfenv."""

# `tfenv run` imports this package, and does not need pathlib.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path


def probe_path(name: str) -> "Path":
    from pathlib import Path

    return Path(__file__).with_name(f"{name}.py")
