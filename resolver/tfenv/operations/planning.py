"""Inspecting and planning. Neither opens a socket or writes a file."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from packaging.version import Version

from tfenv.errors import BadInput, Hint, NoSolution
from tfenv.machine.driver import DriverAnswer, ask_driver
from tfenv.machine.host import conda_engines, host_platform, system_toolkits
from tfenv.machine.model import Machine
from tfenv.matrix.load import shipped_matrix
from tfenv.matrix.overlay import with_overlays
from tfenv.progress import SILENT, Progress
from tfenv.request.gather import LOCAL, Inputs
from tfenv.request.options import Options
from tfenv.request.project import LOCK_FILE, project_at
from tfenv.request.wish import Request, parse_tensorflow
from tfenv.solve.model import Known, Remark, Situation
from tfenv.solve.plan import Plan
from tfenv.solve.ranking import choose, nearest_miss
from tfenv.solve.solver import situations_for, solve
from tfenv.values import Platform

if TYPE_CHECKING:
    from tfenv.envfiles.lockfile import Lock


class WhyNot(NamedTuple):
    """Why a release is not the choice. No remarks means that it is."""

    tensorflow: str
    works: bool
    remarks: tuple[Remark, ...]

    def to_json(self) -> dict[str, Any]:
        reasons = [{"rule": r.code, "level": r.level, "message": r.message} for r in self.remarks]
        rejected = [
            {"tensorflow": self.tensorflow, "rule": remark.code, "message": remark.message}
            for remark in self.remarks
            if remark.level == "reject"
        ]
        why_not = {"tensorflow": self.tensorflow, "works": self.works, "reasons": reasons}
        return {"ok": True, "why_not": why_not, "rejected": rejected}


def inputs_at(
    root: Path | str,
    options: Options | None = None,
    progress: Progress = SILENT,
    driver: DriverAnswer | None = None,
) -> Inputs:
    site = [
        *os.environ.get("TFENV_MATRIX", "").split(os.pathsep),
        *(options.matrices if options else ()),
    ]
    matrix = with_overlays(shipped_matrix(), [Path(path).expanduser() for path in site if path])
    return Inputs(project_at(root), matrix, progress, driver)


def inputs_for_plan(root: Path | str, options: Options, progress: Progress = SILENT) -> Inputs:
    """Where the plan is sure to be for this machine, the matrix loads while the driver answers."""
    is_local = not (options.describes_machines or project_at(root).names())
    asks = is_local and not host_platform().is_mac
    return inputs_at(root, options, progress, ask_driver(shipped_matrix) if asks else None)


def inspect_machine(options: Options | None = None) -> Machine:
    """Describe this machine, or the one that the options give."""
    options = options or Options()
    machines = inputs_at(".", options).machines(options)
    if len(machines) > 1:
        raise BadInput("bad-flag", "inspect describes one machine at a time.")
    if options.gpus or options.on or set(options.machines) - {LOCAL} or options.platform:
        return machines[0]
    return replace(machines[0], toolkits=system_toolkits(), engines=conda_engines())


def plan_environment(options: Options | None = None, root: Path | str = ".") -> Plan:
    """Choose what to install for the project in ``root``."""
    options = options or Options()
    return make_plan(options, inputs_for_plan(root, options))


def existing_lock(inputs: Inputs, name: str, replacing: bool = False) -> "Lock | None":
    """With ``replacing``, one that cannot be read counts as none."""
    path = inputs.project.folder(name) / LOCK_FILE
    if not path.exists():
        return None
    from tfenv.envfiles.lockfile import read_lock

    try:
        return read_lock(path)
    except BadInput as error:
        if replacing:
            return None
        again = Hint("Resolve it afresh", f"tfenv lock {name} --upgrade --overwrite")
        raise BadInput(error.code, error.message, error.hints or [again]) from None


def known_from_lock(lock: "Lock | None", options: Options) -> dict[Platform, Known]:
    """A flag that names a version lets go of the locked one."""
    return {
        platform: Known(
            release=Version(section.tensorflow)
            if options.tf is None and not options.as_of
            else None,
            python=Version(section.python)
            if options.python is None and options.tf is None
            else None,
            conda_build=next((p.build for p in section.conda if p.name == "tensorflow"), None),
        )
        for platform, section in (lock.sections.items() if lock else ())
    }


def make_plan(options: Options, inputs: Inputs, known: dict[Platform, Known] | None = None) -> Plan:
    request = inputs.request(options)
    if known is None:
        known = known_from_lock(existing_lock(inputs, request.name), options)
    if request.wish.venv:
        known = _with_installed_pythons(known, inputs, options)
    try:
        return solve(inputs.matrix_for(request.wish, options), request, known)
    except NoSolution as error:
        from tfenv.operations.offers import offers

        hints = [*error.hints, *offers(error, options, inputs, known)]
        raise NoSolution(error.code, error.message, hints) from None


def _with_installed_pythons(
    known: dict[Platform, Known], inputs: Inputs, options: Options
) -> dict[Platform, Known]:
    from tfenv.engines.uv import Uv

    here = host_platform().subdir
    own = known.get(here, Known())
    installed = own.installed or tuple(sorted(Uv(inputs.sources(options)).installed_pythons()))
    return {**known, here: own._replace(installed=installed)}


def why_not(version: str, options: Options, inputs: Inputs) -> WhyNot:
    request = inputs.request(options)
    matrix = inputs.matrix_for(request.wish, options)
    answers = [_why_not(version, request, s) for s in situations_for(matrix, request, {})]
    return min(answers, key=lambda answer: (answer.works, not answer.remarks))


def _why_not(version: str, request: Request, situation: Situation) -> WhyNot:
    matrix = situation.matrix
    asked = replace(request.wish, tensorflow=parse_tensorflow(version, matrix))
    best, rejected = choose(situation._replace(wish=asked))
    judged = best or nearest_miss(rejected)
    release, remarks = judged.release.version, [*judged.at("reject"), *judged.at("risk")]
    chosen, _ = choose(situation)
    if best and not request.wish.allows_release(release):
        message = f"It would work, but the wish is TensorFlow {request.wish.tensorflow}."
        remarks.append(Remark("wish", "note", message))
    elif best and chosen and chosen.release.version != release:
        newer = chosen.release.version > release
        reason = "is newer" if newer else "has no such risk"
        message = f"It would work, but {chosen.release.version} {reason}. Ask for it with --tf."
        remarks.append(Remark("rank", "note", message))
    elif best:
        remarks = []
    return WhyNot(str(release), judged.works, tuple(remarks))
