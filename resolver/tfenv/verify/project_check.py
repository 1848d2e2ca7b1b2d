"""Looking in a build for the modules and names that a project's code uses."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from tfenv.base.processes import describe_status, run_program
from tfenv.importer.model import Lookup
from tfenv.prefix.prefix import Prefix
from tfenv.probes import probe_path

_LONGEST_WAIT = 600
_MOST_CRASHES = 5
# No window opens and no card is taken. A package that would ask a question gets no answer.
_QUIET = {"MPLBACKEND": "Agg", "TF_CPP_MIN_LOG_LEVEL": "3", "CUDA_VISIBLE_DEVICES": "-1"}


class Missing(NamedTuple):
    """``lacks`` is the name that is not there: this one, or one that its package uses."""

    name: str
    origin: str
    error: str
    lacks: str | None
    is_main: bool

    @property
    def module(self) -> str:
        return self.name.partition(".")[0]


class ProjectCheck(NamedTuple):
    """``names`` were looked for. A module that does not import is ``missing`` only once."""

    names: int
    missing: tuple[Missing, ...]

    @property
    def in_main_code(self) -> list[Missing]:
        return [each for each in self.missing if each.is_main]

    def to_json(self) -> dict[str, Any]:
        return {"names": self.names, "missing": [each._asdict() for each in self.missing]}


class ProjectChecker:
    """``variables`` are those that the project sets before it imports anything."""

    def __init__(self, prefix: Prefix, project: Path, variables: Mapping[str, str]) -> None:
        self._prefix, self._project, self._variables = prefix, project, variables

    def check(self, lookups: Sequence[Lookup], first: Sequence[Path] = ()) -> ProjectCheck:
        """Packages in the ``first`` folders take the place of the build's own."""
        pending, missing = list(lookups), dict[str, Missing]()
        for _ in range(_MOST_CRASHES):
            if pending:
                pending = self._look_up(pending, first, missing)
        return ProjectCheck(len(lookups) - len(pending), tuple(missing.values()))

    def _look_up(
        self, lookups: list[Lookup], first: Sequence[Path], missing: dict[str, Missing]
    ) -> list[Lookup]:
        """Adds to ``missing``, and returns what a crash has left untried."""
        status, answers = self._run(lookups, first)
        by_name = {each.name: each for each in lookups}
        for answer in (answer for answer in answers if "failed" in answer):
            name, origin, _, is_main = by_name[answer["failed"]]
            name = name.partition(".")[0] if answer.get("is_whole") else name
            missing.setdefault(
                answer["error"], Missing(name, origin, answer["error"], answer["lacks"], is_main)
            )
        if any("done" in answer for answer in answers):
            return []
        tried = [answer["trying"] for answer in answers if "trying" in answer]
        last = by_name[tried[-1]] if tried else lookups[0]
        error = "Python did not answer" if status is None else f"Python {describe_status(status)}"
        missing[last.name] = Missing(last.name, last.origin, error, None, last.is_main)
        module = last.name.partition(".")[0]
        return [each for each in lookups[len(tried) :] if each.name.partition(".")[0] != module]

    def _run(
        self, lookups: Sequence[Lookup], first: Sequence[Path]
    ) -> tuple[int | None, list[Any]]:
        names = [[each.name, each.is_import] for each in lookups]
        request = {"project": str(self._project), "first": list(map(str, first)), "names": names}
        env = {**self._prefix.activated(), **_QUIET, **self._variables}
        with TemporaryDirectory(prefix="tfenv-") as folder:
            Path(folder, "request").write_text(json.dumps(request), encoding="utf-8")
            command: list[str | Path] = [
                self._prefix.python,
                "-I",
                probe_path("lookups"),
                "request",
            ]
            finished = run_program(command, env=env, cwd=Path(folder), timeout=_LONGEST_WAIT)
        lines = re.findall(r"(?m)^tfenv:(\{.*\})\s*$", finished.output)
        return finished.status, [json.loads(line) for line in lines]
