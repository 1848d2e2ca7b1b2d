"""The commands that only look: inspect and plan."""

from typing import Annotated

import typer

from tfenv.cli.flags import MACHINE, MATRIX, NODES, PLANNING, AsJson, shared_flags
from tfenv.cli.output import show
from tfenv.request.options import Options


@shared_flags(MACHINE, NODES, MATRIX)
def inspect_command(options: Options, as_json: AsJson = False) -> None:
    """Describe this machine, or the one given."""
    from tfenv.cli.machine_text import machine_lines
    from tfenv.operations.planning import inspect_machine

    if options.on:
        _inspect_nodes(options, as_json)
        return
    machine = inspect_machine(options)
    show(machine.to_json(), machine_lines(machine), as_json)


def _inspect_nodes(options: Options, as_json: bool) -> None:
    from tfenv.cli.machine_text import node_lines
    from tfenv.cli.progress import LoggedProgress
    from tfenv.operations.planning import inputs_at

    inputs = inputs_at(".", options, LoggedProgress())
    first, asked = inputs.machines(options)[0], inputs.nodes(options)
    content = {**first.to_json(), "nodes": [each.to_json() for each in asked]}
    show(content, node_lines(asked), as_json)


@shared_flags(*PLANNING)
def plan_command(
    options: Options,
    why_not: Annotated[
        str | None,
        typer.Option("--why-not", metavar="VERSION", help="Say why a release was not chosen."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Preview the choice and its reasons. Offline; writes nothing."""
    from tfenv.cli.plan_text import plan_lines, why_not_lines
    from tfenv.cli.progress import LoggedProgress
    from tfenv.operations import planning
    from tfenv.sources.settings import describe_sources

    inputs = planning.inputs_for_plan(".", options, LoggedProgress())
    if why_not is None:
        plan = planning.make_plan(options, inputs)
        sources = inputs.sources(options, plan.request.wish)
        settings = describe_sources(sources, plan.request.wish.channels)
        content = {**plan.to_json(), "sources": settings, "source_remarks": sources.remarks}
        content["nodes"] = [each.to_json() for each in inputs.nodes(options)]
        show(content, plan_lines(plan, settings, sources.remarks, options, inputs), as_json)
    else:
        answer = planning.why_not(why_not, options, inputs)
        show(answer.to_json(), why_not_lines(answer), as_json)
