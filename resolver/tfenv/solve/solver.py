"""Solving a request: each platform's choice, on one TensorFlow line where there is one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from tfenv.base.errors import NoSolution
from tfenv.base.values import Platform, either
from tfenv.matrix.model import Matrix
from tfenv.request.spec import Request
from tfenv.solve.advice import notes_for
from tfenv.solve.least_move import least_move
from tfenv.solve.model import Evaluation, Remark, ResolverFacts, Target
from tfenv.solve.plan import Plan
from tfenv.solve.ranking import (
    choose,
    evaluate,
    evaluate_allowed,
    in_order_of_choice,
    nearest_miss,
    target_for,
)
from tfenv.solve.tf1_layer import layer_remarks, with_layer_if_wanted
from tfenv.solve.toolchain import toolchain_remarks

_WARNING_ORDER = ("ignored", "risk", "note")


class Refusal(NoSolution):
    """No release that the request allows can work. ``miss`` is the one that came nearest."""

    def __init__(self, miss: Evaluation, target: Target) -> None:
        reasons = miss.at("reject")
        message = " ".join(reason.message for reason in reasons[:3])
        if len(target.machines) > 1:
            message = f"No release suits all of the {target.platform} machines. {message}"
        super().__init__(reasons[0].code, message)
        self.rule = reasons[0].code
        self.miss = miss
        self.target = target


class _Choice(NamedTuple):
    """``target`` is without the pins that gave way, which ``moves`` name."""

    target: Target
    best: Evaluation
    seen: list[Evaluation]
    moves: list[Remark]


def targets_for(
    matrix: Matrix, request: Request, facts: Mapping[Platform, ResolverFacts]
) -> list[Target]:
    targets = []
    for platform in dict.fromkeys(machine.platform.subdir for machine in request.machines):
        target = target_for(matrix, request.spec, request.machines_on(platform))
        target = target._replace(facts=facts.get(platform, ResolverFacts()))
        if request.spec.tf1_layer:
            target = with_layer_if_wanted(target)
        targets.append(target)
    return targets


def solve(
    matrix: Matrix, request: Request, facts: Mapping[Platform, ResolverFacts] | None = None
) -> Plan:
    """Raises Refusal where no release can work."""
    own = [_own_choice(target) for target in targets_for(matrix, request, facts or {})]
    choices = [each.best for each in own]
    shared = _on_one_line([each.target for each in own], choices)
    first, *others = (
        _plan(request, each._replace(best=chosen))
        for each, chosen in zip(own, shared or choices, strict=True)
    )
    if not shared:
        chosen = [f"{p.candidate.release.line} on {p.target.platform}" for p in (first, *others)]
        lines = either(chosen, "and")
        note = Remark("lines-differ", "note", f"No one line suits every platform: {lines}.")
        first = replace(first, warnings=(*first.warnings, note))
    if first.is_provisional:
        text = (
            "The project does not name a version of TensorFlow. Locking asks its packages which "
            "one they require, and --tf chooses one."
        )
        first = replace(first, warnings=(Remark("unnamed", "note", text), *first.warnings))
    report = request.import_report
    about_code = [Remark(code, "risk", text) for code, text in (report.warnings if report else ())]
    return replace(first, warnings=(*about_code, *first.warnings), others=tuple(others))


def solve_again(plan: Plan, learnt: Mapping[Platform, ResolverFacts]) -> Plan:
    """The plan for the same request, with what has been learnt about some platforms."""
    facts = {target.platform: target.facts for target in plan.targets}
    return solve(plan.target.matrix, plan.request, facts | dict(learnt))


def _own_choice(target: Target) -> _Choice:
    """The best release, and those passed over. A locked one stays, unless it adds a risk."""
    (best, rejected), moves = choose(target), list[Remark]()
    if best is None and (looser := least_move(target, rejected)):
        target, moves = looser
        best, rejected = choose(target)
    if best is None:
        raise Refusal(nearest_miss(rejected), target)
    locked = target.facts.release and target.matrix.releases.get(target.facts.release)
    if locked and target.spec.allows_release(locked.version):
        kept = evaluate(locked, target)
        if kept.is_safe or (kept.works and not best.is_safe):
            best = kept
    return _Choice(target, best, rejected, moves)


def _on_one_line(targets: list[Target], choices: list[Evaluation]) -> list[Evaluation] | None:
    if len({choice.release.line for choice in choices}) == 1:
        return choices
    by_line = []
    for target, choice in zip(targets, choices, strict=True):
        # No platform takes on a risk, for the sake of the others, that it could avoid.
        fit = [j for j in evaluate_allowed(target) if (j.is_safe if choice.is_safe else j.works)]
        by_line.append({j.release.line: j for j in [*reversed(fit), choice]})
    common = set(by_line[0]).intersection(*by_line)
    locked = {c.release.line for t, c in zip(targets, choices, strict=True) if t.facts.release}
    lines = (release.line for release in in_order_of_choice(targets[0]))
    line = next((line for line in lines if line in (common & locked or common)), None)
    return [each[line] for each in by_line] if line else None


def _plan(request: Request, choice: _Choice) -> Plan:
    target, chosen, seen, moves = choice
    assert chosen.candidate is not None
    version, evaluations = chosen.release.version, {each.release.version: each for each in seen}
    held = Remark("team", "note", f"The other platforms share the line {chosen.release.line}.")
    if preferred := target.spec.preferred_tensorflow:
        message = f"The project is nearest to TensorFlow {preferred}; --tf chooses another."
        held = Remark("age", "note", message)
    if target.facts.release == version:
        message = f"The lock holds {version}; `tfenv lock --upgrade` moves it."
        held = Remark("locked", "note", message)
    passed_over = []
    for release in reversed(list(target.matrix.releases.values())):
        if release.version > version and target.spec.allows_release(release.version):
            newer = evaluations.get(release.version) or evaluate(release, target)
            passed_over.append(newer._replace(remarks=(held,)) if newer.is_safe else newer)
    about_layer = layer_remarks(chosen, target)
    remarks = [*about_layer, *chosen.remarks, *moves, *notes_for(chosen, passed_over, target)]
    remarks += toolchain_remarks(chosen.candidate, target)
    return Plan(
        request=request,
        target=target,
        candidate=chosen.candidate,
        warnings=tuple(sorted(remarks, key=lambda remark: _WARNING_ORDER.index(remark.level))),
        passed_over=tuple(passed_over),
    )
