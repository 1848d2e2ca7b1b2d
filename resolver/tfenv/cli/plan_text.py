"""The preview: one screen with the machine, the choice, the reasons and the next command."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from tfenv.cli.output import command_field, field, styled, wrap
from tfenv.cli.project_text import account_lines
from tfenv.machine.host import host_platform
from tfenv.operations.planning import WhyNot
from tfenv.request.gather import Inputs
from tfenv.request.options import Options
from tfenv.request.project import WISH_FILE
from tfenv.solve.plan import Plan
from tfenv.values import either, shortened, size_text

_MOST_REASONS = 3
_LABELS = {"ignored": "Ignored", "risk": "Risk", "note": "Note"}


def plan_lines(
    plan: Plan, sources: list[dict[str, Any]], remarks: list[str], options: Options, inputs: Inputs
) -> Iterator[str]:
    for index, each in enumerate(plan.platforms):
        yield from [""] if index else []
        yield from _platform_lines(each, options, inputs)
    if account := plan.request.account:
        yield from account_lines(account, plan.changes)
    yield from field("Sources", *_sources(sources), *remarks)
    yield ""
    builds_here = any(p.situation.platform is host_platform().subdir for p in plan.platforms)
    yield command_field("Next", options.command("create" if builds_here else "lock"))


def _sources(settings: list[dict[str, Any]]) -> Iterator[str]:
    """Settings from one place share a line."""
    by_origin: dict[str, list[str]] = {}
    for setting in settings:
        if setting["value"] and not setting["what"].endswith("CA bundle"):
            by_origin.setdefault(setting["origin"], []).append(
                f"{setting['what']} {setting['value']}"
            )
    if usual := [setting["what"] for setting in settings if not setting["value"]]:
        yield f"{either(usual, 'and')} at the usual address"
    for origin, values in by_origin.items():
        yield f"{', '.join(values)} (from {origin})"
    if origins := {s["origin"]: None for s in settings if s["what"].endswith("CA bundle")}:
        yield f"CA bundle from {either(list(origins), 'and')}"


def _platform_lines(plan: Plan, options: Options, inputs: Inputs) -> Iterator[str]:
    yield styled(plan.headline, "bold")
    yield ""
    machines = list(
        dict.fromkeys(
            f"{m.on}: {m.summary()}" if m.on else m.summary() for m in plan.situation.machines
        )
    )
    saved = inputs.saved(plan.request.name)
    if saved and saved.machines and not (options.machines or options.gpus or options.on):
        path = f"envs/{plan.request.name}/{WISH_FILE}"
        machines.append(f"(from {path}; --machine local plans for this one)")
    yield from field("Machine", *machines)
    yield from field("Packages", *_packages(plan))
    if not plan.is_provisional:
        yield from field("Download", _download(plan))
        yield from field("Not newer", *_why_nothing_newer(plan))
    for level, remarks in groupby(plan.warnings, key=lambda remark: remark.level):
        texts = [f"{r.message} [{r.code}]" if level != "note" else r.message for r in remarks]
        yield from field(_LABELS[level], *texts)


def why_not_lines(answer: WhyNot) -> Iterator[str]:
    state = "is the choice" if not answer.remarks else "works" if answer.works else "is rejected"
    yield styled(f"TensorFlow {answer.tensorflow} {state}.", "bold")
    for remark in answer.remarks:
        rule = {"reject": f"Rule {remark.code}: ", "risk": f"Risk {remark.code}: "}
        yield from wrap(rule.get(remark.level, "") + remark.message, "  - ", "    ")


def _packages(plan: Plan) -> Iterator[str]:
    nvidia = [pin for library in plan.candidate.libraries for pin in library.pip]
    hidden = plan.own_pip if plan.is_provisional else nvidia
    wheels = shortened([requirement for requirement in plan.pip if requirement not in hidden], 9)
    if nvidia and not plan.is_provisional:
        wheels.append(f"{len(nvidia)} NVIDIA wheel{'s' * (len(nvidia) > 1)}")
    if wheels:
        yield f"PyPI: {', '.join(wheels)}"
    if plan.conda:
        yield f"{', '.join(plan.channels)}: {', '.join(plan.conda)}"
    else:
        yield "in a virtual environment of this machine's Python"
    if plan.request.wish.as_of:
        yield f"as of {plan.request.wish.as_of}"
    if (caps := plan.limits("cap")) and not plan.is_provisional:
        yield f"kept to {either(caps, 'and')}"


def _download(plan: Plan) -> str:
    candidate = plan.candidate
    sizes = [candidate.build.megabytes, *(library.megabytes for library in candidate.libraries)]
    amount = "about" if None not in sizes else "roughly" if candidate.build.conda else "at least"
    added = ", plus the added packages" if plan.request.wish.needs else ""
    return f"{amount} {size_text(plan.download_megabytes)}{added}"


def _why_nothing_newer(plan: Plan) -> Iterator[str]:
    """Neighbouring releases that lost to one rule share a line, which the nearest speaks for."""
    newest, wish = max(plan.situation.matrix.releases), plan.request.wish
    # A patch that skipped this platform says nothing about its line.
    published = {j.release.line for j in plan.passed_over if j.objection.code != "platform"}
    telling = [
        judged
        for judged in reversed(plan.passed_over)
        if judged.objection.code != "platform" or judged.release.line not in published
    ]
    by_rule = groupby(telling, key=lambda judged: (judged.objection.code, judged.objection.level))
    groups = [list(group) for _, group in by_rule]
    for group in groups[:_MOST_REASONS]:
        first, last = group[0].release, group[-1].release
        span = f"{first.line} to {last.line}" if first.line != last.line else str(first.version)
        yield f"{span}: {group[0].objection.message}"
    if len(groups) > _MOST_REASONS:
        yield "For later releases, ask with --why-not VERSION."
    if wish.wheel:
        yield "You gave the wheel."
    elif not wish.allows_release(newest):
        origin = wish.cited("tensorflow")
        asker = "The project asks" if origin else "You asked"
        yield f"{asker} for TensorFlow {wish.tensorflow}{origin}."
    elif not groups:
        yield "This is the newest release."
