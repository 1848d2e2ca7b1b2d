"""The flags and the text of tfenv plan."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from tfenv.base.values import either, shortened, size_text
from tfenv.cli.flags import AS_JSON, PLANNING, command, flag
from tfenv.cli.output import command_field, field, show, styled, wrap
from tfenv.cli.progress import LoggedProgress
from tfenv.cli.project_text import import_report_lines
from tfenv.commands.context import Context
from tfenv.commands.plan import make_plan, preview_context
from tfenv.machine.host import host_platform
from tfenv.request.options import Options
from tfenv.request.project import SPEC_FILE
from tfenv.solve.plan import Plan
from tfenv.solve.why_not import WhyNot, why_not
from tfenv.sources.settings import describe_sources

_MOST_REASONS = 3
_LABELS = {"ignored": "Ignored", "risk": "Risk", "note": "Note"}


@command(*PLANNING)
def main(
    options: Options,
    release: str | None = flag("--why-not VERSION", "Say why a release was not chosen.", None),
    as_json: bool = AS_JSON,
) -> None:
    """Preview the choice and its reasons. Offline; writes nothing.

    tfenv plan
    tfenv plan --gpu "RTX 3060" --driver 550.54.14 --tf 2.10
    """
    context = preview_context(options, ".", LoggedProgress())
    if release is not None:
        answer = why_not(release, context.matrix_for(context.request.spec), context.request)
        show(answer.to_json(), _why_not_lines(answer), as_json)
        return
    plan = make_plan(context, context.read_lock())
    sources = context.sources(plan.request.spec)
    settings = describe_sources(sources, plan.request.spec.channels)
    content = {**plan.to_json(), "sources": settings, "source_remarks": sources.remarks}
    content["nodes"] = [each.to_json() for each in context.machines.nodes(options)]
    show(content, _plan_lines(plan, [*_sources(settings), *sources.remarks], context), as_json)


def _plan_lines(plan: Plan, sources: list[str], context: Context) -> Iterator[str]:
    yield from _platform_lines(plan, context)
    for other in plan.others:
        yield from ("", *_platform_lines(other, context))
    if import_report := plan.request.import_report:
        yield from import_report_lines(import_report, plan.changes, plan.gaps)
    yield from (*field("Sources", *sources), "")
    builds_here = any(target.platform is host_platform().subdir for target in plan.targets)
    yield command_field("Next", context.options.command("create" if builds_here else "lock"))


def _sources(settings: list[dict[str, Any]]) -> Iterator[str]:
    """The settings that are not the usual ones. Those from one place share a line."""
    by_origin: dict[str, list[str]] = {}
    bundle_origins: dict[str, None] = {}
    for setting in settings:
        what, value, origin = setting["what"], setting["value"], setting["origin"]
        if what.endswith("CA bundle"):
            bundle_origins[origin] = None
        elif value:
            by_origin.setdefault(origin, []).append(f"{what} {value}")
    for origin, values in by_origin.items():
        yield f"{', '.join(values)} (from {origin})"
    if bundle_origins:
        yield f"CA bundle from {either(list(bundle_origins), 'and')}"


def _platform_lines(plan: Plan, context: Context) -> Iterator[str]:
    yield from (styled(plan.headline, "bold"), "")
    summaries = [f"{m.on}: {m.summary()}" if m.on else m.summary() for m in plan.target.machines]
    machines, saved, options = list(dict.fromkeys(summaries)), context.saved, context.options
    if saved and saved.machines and not (options.machines or options.gpus or options.on):
        path = f"envs/{plan.request.name}/{SPEC_FILE}"
        machines.append(f"(from {path}; --machine local plans for this one)")
    yield from field("Machine", *machines)
    yield from field("Packages", *_packages(plan))
    if not plan.is_provisional:
        yield from field("Download", _download(plan))
        yield from field("Not newer", *_why_nothing_newer(plan))
    for level, remarks in groupby(plan.warnings, key=lambda remark: remark.level):
        texts = [f"{r.message} [{r.code}]" if level != "note" else r.message for r in remarks]
        yield from field(_LABELS[level], *texts)


def _why_not_lines(answer: WhyNot) -> Iterator[str]:
    state = "works" if answer.works else "is rejected"
    state = state if answer.remarks else "is the choice"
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
    if plan.target.tf1 and (keras := plan.target.tf1.keras):
        yield f"with the layer: Keras {keras.version}"
    if plan.request.spec.as_of:
        yield f"as of {plan.request.spec.as_of}"
    if plan.age and not plan.is_provisional:
        yield f"as of {plan.age} where they can be; see --age"
    if (caps := plan.limits("cap")) and not plan.is_provisional:
        yield f"kept to {either(caps, 'and')}"


def _download(plan: Plan) -> str:
    candidate = plan.candidate
    sizes = [candidate.build.megabytes, *(library.megabytes for library in candidate.libraries)]
    amount = "about" if None not in sizes else "roughly" if candidate.build.conda else "at least"
    added = ", plus the added packages" if plan.request.spec.needs else ""
    return f"{amount} {size_text(plan.download_megabytes)}{added}"


def _why_nothing_newer(plan: Plan) -> Iterator[str]:
    """Neighbouring releases that lost to one rule share a line, which the nearest speaks for."""
    if plan.target.tf1:
        yield f"The TensorFlow 1 layer runs on {plan.candidate.release.version}."
        return
    newest, spec = max(plan.target.matrix.releases), plan.request.spec
    # A patch that skipped this platform says nothing about its line.
    published = {e.release.line for e in plan.passed_over if e.objection.code != "platform"}
    telling = [
        each
        for each in reversed(plan.passed_over)
        if each.objection.code != "platform" or each.release.line not in published
    ]
    by_rule = groupby(telling, key=lambda each: (each.objection.code, each.objection.level))
    groups = [list(group) for _, group in by_rule]
    for group in groups[:_MOST_REASONS]:
        first, last = group[0].release, group[-1].release
        span = f"{first.line} to {last.line}" if first.line != last.line else str(first.version)
        yield f"{span}: {group[0].objection.message}"
    if len(groups) > _MOST_REASONS:
        yield "For later releases, ask with --why-not VERSION."
    if spec.wheel:
        yield "You gave the wheel."
    elif not spec.allows_release(newest):
        origin = spec.cited("tensorflow")
        asker = "The project asks" if origin else "You asked"
        yield f"{asker} for TensorFlow {spec.tensorflow}{origin}."
    elif not groups:
        yield "This is the newest release."
