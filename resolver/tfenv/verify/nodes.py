"""Verifying on each kind of node, in one job for each."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace

from tfenv.base.progress import SILENT, Progress
from tfenv.machine.cluster.jobs import find_kinds, reachable_text, show_queueing, visit
from tfenv.machine.cluster.model import NodeKind, Unreachable
from tfenv.machine.cluster.nodes import Node, last_words, node_script, read_node
from tfenv.machine.cluster.slurm import without_allocation
from tfenv.verify.report import NodeReport, Report
from tfenv.verify.runner import run_checks
from tfenv.verify.session import Session, WorkloadError
from tfenv.verify.state import VerifyState, Workload

# The worst kind of node speaks for all.
_WORST_FIRST = ("failed", "untested", "cpu", "ready", "gpu")
_SPARE_SECONDS = 120


def verify_on_nodes(
    workload: Workload, targets: Sequence[str], srun_options: Sequence[str], progress: Progress
) -> Report:
    seconds = workload.timeout + _SPARE_SECONDS
    kinds = find_kinds(targets, srun_options, math.ceil(seconds / 60))
    progress.remark(f"Verifying on {reachable_text(kinds)}")
    results = visit(kinds, lambda kind: _verify_on(kind, workload, progress), progress, seconds)
    nodes = []
    for kind, result in zip(kinds, results, strict=True):
        if isinstance(result, Unreachable):
            result = NodeReport(kind.on, kind.nodes, str(kind), None, None, str(result))
        nodes.append(result)
    nothing = Report(python=str(workload.prefix.python), verdict="untested", checks=())
    reports = (node.report for node in nodes if node.report)
    worst = min(reports, key=lambda report: _WORST_FIRST.index(report.verdict), default=nothing)
    return replace(worst, nodes=tuple(nodes))


def _verify_on(kind: NodeKind, workload: Workload, progress: Progress) -> NodeReport:
    # ssh carries no variables along, so they are set there.
    variables = [f"{name}={value}" for name, value in workload.variables.items()]
    setting = ["env", "-u", "TF_CPP_MIN_LOG_LEVEL", *variables]
    with Session(
        workload.prefix.python,
        without_allocation(dict(os.environ)),
        workload.timeout,
        lambda call: progress.remark(f"{kind}: still running {call.replace('_', ' ')}."),
        launch=lambda words: kind.command([*setting, *words]),
        on_line=show_queueing(kind, progress),
    ) as session:
        try:
            node = _prepared_node(session, kind, workload)
            state = VerifyState(workload=workload, machine=node.machine, session=session, node=node)
            report = run_checks(state, SILENT)
        except WorkloadError as error:
            said = last_words(error.log)
            is_absent = str(workload.prefix.python) in said and "No such file" in said
            shared = "the environment is not there; it must be on a shared file system"
            raise Unreachable(shared if is_absent else said) from None
    return NodeReport(kind.on, kind.nodes, str(kind), node.machine.summary(), report, None)


def _prepared_node(session: Session, kind: NodeKind, workload: Workload) -> Node:
    """Which cards to hide is known only once it has answered, so it is then asked again."""
    node = read_node(session.run_script(node_script(), {}), kind, workload.matrix)
    machine = node.machine.ignoring(workload.prefix.ignored_gpus)
    if hiding := machine.hiding_variables(node.variables):
        node = read_node(session.run_script(node_script(), hiding), kind, workload.matrix)
    return node._replace(machine=machine)
