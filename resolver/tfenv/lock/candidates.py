"""The one loop: when the index or a channel rules a candidate out, the next one is taken."""

from dataclasses import replace

from tfenv.base.errors import NoSolution
from tfenv.base.progress import Progress
from tfenv.base.requirements import CONDA, is_folder
from tfenv.engines.choice import Engines
from tfenv.lock.added_packages import Fitter
from tfenv.lock.by_age import has_dates
from tfenv.lock.conda_query import conda_query
from tfenv.solve.model import Remark
from tfenv.solve.plan import Plan
from tfenv.solve.solver import Refusal, solve_again


def confirm_candidates(first: Plan, engines: Engines, progress: Progress) -> Plan:
    """The plan that holds once the added packages and the channels have been asked."""
    if first.request.spec.as_of:
        _require_dates(first, engines)
    learnt = {}
    for each in first.platforms:
        if any(not (need.text.startswith(CONDA) or is_folder(need.text)) for need in each.needs):
            learnt[each.target.platform] = Fitter(each, engines.uv, progress).fit()
    plan = _with_conda_builds(solve_again(first, learnt) if learnt else first, engines, progress)
    if plan.target.facts.surveyed and first.headline != plan.headline and not first.is_provisional:
        reasons = [each.objection.message for each in plan.passed_over if not each.is_safe]
        if plan.target.facts.conflicting:
            reasons.append(
                f"The added packages conflict with TensorFlow {first.candidate.release.line}."
            )
        for name, _ in plan.target.facts.build_pythons:
            reasons.append(f"The source archive of {name} does not build on that Python.")
        why = reasons[-1] if reasons else "The added packages have wheels for that Python."
        progress.remark(f"In place of {first.headline}: {why}")
    return plan


def _require_dates(plan: Plan, engines: Engines) -> None:
    if not has_dates(engines.uv):
        date = plan.request.spec.as_of
        message = f"The index gives no upload dates, so nothing can be resolved as of {date}."
        hint = "Many mirrors leave them out. Lock through one that has them, or add --as-of none."
        raise NoSolution("no-dates", message, [hint])


def _with_conda_builds(plan: Plan, engines: Engines, progress: Progress) -> Plan:
    """Plans again until each conda build that is chosen is in its channel, and solves."""
    notes, solved = list[Remark](), set[str]()
    while unsure := [
        p for p in plan.platforms if p.candidate.build.conda and _key(p) not in solved
    ]:
        before, conflict = unsure[0], None
        platform, facts = before.target.platform, before.target.facts
        channels, requirement = " and ".join(before.channels), before.candidate.requirement
        if facts.offered is None:
            progress.step(f"Looking for {requirement}")
            offered = engines.solver.search("tensorflow", before.channels, str(platform))
            facts = facts._replace(offered=tuple(offered))
            reason = f"{channels} has no {requirement}"
        elif conflict := _own_conflict(before, engines):
            facts = facts._replace(unsolved=(*facts.unsolved, requirement))
            reason = f"What {requirement} depends on cannot be had from {channels} for this machine"
        else:
            solved.add(_key(before))
            continue
        try:
            plan = solve_again(plan, {platform: facts})
        except Refusal as refusal:
            if conflict:
                refusal.code, refusal.message = conflict.code, conflict.message
            raise
        after = next(each for each in plan.platforms if each.target.platform is platform)
        has_same_build = before.candidate.build == after.candidate.build
        if conflict or not has_same_build or before.headline != after.headline:
            progress.remark(f"{reason}. Moving to the next candidate.")
            message = f"{reason}, so this is a later candidate."
            notes.append(Remark("build-missing", "note", message))
    return replace(plan, warnings=(*plan.warnings, *notes))


def _key(plan: Plan) -> str:
    return f"{plan.target.platform} {plan.own_conda}"


def _own_conflict(plan: Plan, engines: Engines) -> NoSolution | None:
    """Solves without the added packages, whose conflicts another build would only hide."""
    try:
        engines.solver.solve(conda_query(plan, plan.own_conda))
    except NoSolution as conflict:
        return conflict
    return None
