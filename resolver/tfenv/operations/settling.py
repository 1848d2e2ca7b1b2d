"""Planning again with what only the channels and the index can tell."""

from dataclasses import replace
from functools import partial

from tfenv.engines.choice import Engines
from tfenv.errors import NoSolution
from tfenv.lock.conda_query import conda_query
from tfenv.lock.fitting import Fitter
from tfenv.operations.planning import make_plan
from tfenv.progress import Progress
from tfenv.request.gather import Inputs
from tfenv.request.options import Options
from tfenv.requirements import CONDA, is_folder
from tfenv.solve.model import Known, Remark
from tfenv.solve.plan import Plan
from tfenv.solve.solver import solve
from tfenv.sources.index import list_files
from tfenv.values import Platform


def settled_plan(
    options: Options,
    inputs: Inputs,
    known: dict[Platform, Known],
    engines: Engines,
    progress: Progress,
) -> Plan:
    first = make_plan(options, inputs, known)
    if first.request.wish.as_of:
        _require_dates(first, engines)
    for each in first.platforms:
        if any(not (need.text.startswith(CONDA) or is_folder(need.text)) for need in each.needs):
            fitter = Fitter(each, partial(_alone, each), engines.uv, inputs.project.root, progress)
            known[each.situation.platform] = fitter.fit()
    plan = _with_channels_read(options, inputs, known, engines, progress)
    if (
        not first.is_provisional
        and first.headline != plan.headline
        and plan.situation.known.surveyed
    ):
        reasons = [judged.objection.message for judged in plan.passed_over if not judged.is_safe]
        why = reasons[-1] if reasons else "The added packages have wheels for that Python."
        progress.remark(f"In place of {first.headline}: {why}")
    return plan


def _alone(plan: Plan, known: Known) -> Plan:
    """The same platform's plan, whatever the others need."""
    platform = plan.situation.platform
    machines = tuple(m for m in plan.request.machines if m.platform.subdir is platform)
    return solve(plan.situation.matrix, replace(plan.request, machines=machines), {platform: known})


def _require_dates(plan: Plan, engines: Engines) -> None:
    with engines.uv.web() as web:
        files = list_files(web, engines.uv.index_url(), "tensorflow")
    if not any(file.uploaded for file in files):
        date = plan.request.wish.as_of
        message = f"The index gives no upload dates, so nothing can be resolved as of {date}."
        hints = [
            "Many mirrors leave them out. Lock through one that has them, or add --as-of none."
        ]
        raise NoSolution("no-dates", message, hints)


def _with_channels_read(
    options: Options,
    inputs: Inputs,
    known: dict[Platform, Known],
    engines: Engines,
    progress: Progress,
) -> Plan:
    """Plans again until each conda build that is chosen is in its channel, and solves."""
    plan, notes, solved = make_plan(options, inputs, known), list[Remark](), set[str]()
    while unsure := [
        each for each in plan.platforms if each.candidate.build.conda and _label(each) not in solved
    ]:
        before, conflict = unsure[0], None
        platform, requirement = before.situation.platform, before.candidate.requirement
        learnt = known.get(platform, Known())
        if learnt.offered is None:
            progress.step(f"Looking for {requirement}")
            offered = engines.solver.search("tensorflow", before.channels, str(platform))
            known[platform] = learnt._replace(offered=tuple(offered))
        elif conflict := _own_conflict(before, engines):
            known[platform] = learnt._replace(unsolved=(*learnt.unsolved, requirement))
        else:
            solved.add(_label(before))
            continue
        try:
            plan = make_plan(options, inputs, known)
        except NoSolution as refusal:
            cause = conflict or refusal
            raise NoSolution(cause.code, cause.message, refusal.hints) from None
        after = next(each for each in plan.platforms if each.situation.platform is platform)
        has_moved = (before.candidate.build, before.headline) != (
            after.candidate.build,
            after.headline,
        )
        if conflict or has_moved:
            reason = _why_passed_over(before, conflict)
            progress.remark(f"{reason}. Moving to the next candidate.")
            notes.append(
                Remark("build-missing", "note", f"{reason}, so this is a later candidate.")
            )
    return replace(plan, warnings=(*plan.warnings, *notes))


def _label(plan: Plan) -> str:
    return f"{plan.situation.platform} {plan.own_conda}"


def _own_conflict(plan: Plan, engines: Engines) -> NoSolution | None:
    """Without the added packages, whose conflicts another build would only hide."""
    try:
        engines.solver.solve(conda_query(plan, plan.own_conda))
    except NoSolution as conflict:
        return conflict
    return None


def _why_passed_over(plan: Plan, conflict: NoSolution | None) -> str:
    channels, requirement = " and ".join(plan.channels), plan.candidate.requirement
    if conflict:
        return f"What {requirement} depends on cannot be had from {channels} for this machine"
    return f"{channels} has no {requirement}"
