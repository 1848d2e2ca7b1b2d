"""Verifying on each kind of node, in one job for each."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tfenv.cluster.describing import Node, last_words, node_script, read_node
from tfenv.cluster.model import NodeKind, Unreachable
from tfenv.cluster.slurm import without_allocation
from tfenv.cluster.visiting import find_kinds, reachable_text, show_queueing, visit
from tfenv.matrix.model import Matrix
from tfenv.progress import SILENT, Progress
from tfenv.verify.report import NodeReport, Report
from tfenv.verify.runner import (
    WORKLOAD_VARIABLES,
    Subject,
    check_in,
    hiding_ignored_gpus,
    with_ignored_gpus,
)
from tfenv.verify.session import Session, WorkloadError

# The worst kind of node speaks for all.
_WORST_FIRST = ("failed", "untested", "cpu", "ready", "gpu")
_SPARE_SECONDS = 120


def verify_on_nodes(
    subject: Subject,
    targets: Sequence[str],
    srun_options: Sequence[str],
    matrix: Matrix,
    *,
    timeout: float,
    data: dict[str, Path] | None,
    progress: Progress,
) -> Report:
    kinds = find_kinds(targets, srun_options, math.ceil((timeout + _SPARE_SECONDS) / 60))
    variables = {
        **WORKLOAD_VARIABLES,
        **({"CUDA_VISIBLE_DEVICES": "-1"} if subject.cpu_wanted else {}),
    }
    # ssh carries no variables along, so they are set there.
    setting = ["env", "-u", "TF_CPP_MIN_LOG_LEVEL", *(f"{k}={v}" for k, v in variables.items())]
    env = without_allocation(dict(os.environ))

    def verify(kind: NodeKind) -> NodeReport:
        session = Session(
            subject.python,
            env,
            timeout,
            lambda call: progress.remark(f"{kind}: still running {call.replace('_', ' ')}."),
            launch=lambda words: kind.command([*setting, *words]),
            on_line=show_queueing(kind, progress),
        )
        try:
            node = _prepared_node(session, kind, subject, matrix)
            report = check_in(session, subject, node.machine, matrix, SILENT, data=data, node=node)
        except WorkloadError as error:
            said = last_words(error.log)
            is_absent = str(subject.python) in said and "No such file" in said
            shared = "the environment is not there; it must be on a shared file system"
            raise Unreachable(shared if is_absent else said) from None
        finally:
            session.close()
        return NodeReport(kind.on, kind.nodes, str(kind), node.machine.summary(), report, None)

    progress.remark(f"Verifying on {reachable_text(kinds)}")
    nodes = tuple(
        NodeReport(kind.on, kind.nodes, str(kind), None, None, str(result))
        if isinstance(result, Unreachable)
        else result
        for kind, result in zip(
            kinds, visit(kinds, verify, progress, timeout + _SPARE_SECONDS), strict=True
        )
    )
    nothing = Report(python=str(subject.python), verdict="untested", checks=())
    reports = (node.report for node in nodes if node.report)
    worst = min(reports, key=lambda report: _WORST_FIRST.index(report.verdict), default=nothing)
    return replace(worst, nodes=nodes)


def _prepared_node(session: Session, kind: NodeKind, subject: Subject, matrix: Matrix) -> Node:
    """Which cards to hide is known only once it has answered, so it is then asked again."""
    node = read_node(session.run_script(node_script(), {}), kind, matrix)
    machine = with_ignored_gpus(node.machine, subject.ignored_gpus)
    if hiding := hiding_ignored_gpus(machine, node.variables):
        node = read_node(session.run_script(node_script(), hiding), kind, matrix)
    return node._replace(machine=machine)
