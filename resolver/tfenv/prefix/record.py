"""The record by which tfenv knows an environment that it built."""

from dataclasses import dataclass
from typing import Any

RECORD_FILE = ".tfenv.json"
FORMAT = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """Written before anything else, so that a half-built prefix is known as tfenv's too.

    ``packages`` has the versions that the build installed, and ``made`` a signature for each file
    of the build that no package accounts for. ``deleting`` lists the files of a removal that has
    begun. A build ``in_store`` has a path that nobody is given until it is complete, so up to then
    every file there is the build's. Older records have none of these, and no ``project_id``.
    ``sought_modules`` are those that the verified workload asked for. ``adding`` lists the files of
    an addition that has begun.
    """

    format: int = FORMAT
    name: str
    project: str
    prefix: str
    digest: str
    tensorflow: str
    python: str
    accelerator: str
    cpu_asked: bool = False
    ignored_gpus: list[str] | None = None
    complete: bool = False
    verified_on: str | None = None
    report: dict[str, Any] | None = None
    project_id: str | None = None
    in_store: bool = False
    packages: dict[str, str] | None = None
    made: dict[str, str] | None = None
    deleting: list[str] | None = None
    sought_modules: list[str] | None = None
    adding: list[str] | None = None

    @property
    def verdict(self) -> str | None:
        return str(self.report["verdict"]) if self.report else None
