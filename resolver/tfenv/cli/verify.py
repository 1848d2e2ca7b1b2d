"""The flags and the text of tfenv verify."""

from collections.abc import Iterator
from pathlib import Path

from tfenv.base.values import VERIFY_TIMEOUT
from tfenv.cli.flags import AS_JSON, TARGET, command, flag, project_here
from tfenv.cli.output import field, show, styled, wrap
from tfenv.cli.progress import shown_progress
from tfenv.commands.verify import verify_environment
from tfenv.request.options import Options
from tfenv.verify.report import Report

REQUIRE_GPU = flag("--require-gpu", "Fail unless kernels ran on a GPU.", group="Verifying")
TIMEOUT = flag("--timeout SECONDS", "Time limit for verifying.", VERIFY_TIMEOUT, "Verifying")
_COLOURS = {"passed": "green", "failed": "red", "skipped": "yellow"}


@command("on", "srun")
def main(
    options: Options,
    target: str | None = TARGET,
    full: bool = flag("--full", "Also train on Fashion-MNIST, and time a large product."),
    data: Path | None = flag("--data DIR", "The Fashion-MNIST files. Implies --full.", None),
    cpu: bool = flag("--cpu", "Check only that it works on the CPU."),
    require_gpu: bool = REQUIRE_GPU,
    timeout: float = TIMEOUT,
    as_json: bool = AS_JSON,
) -> int:
    """Run a TensorFlow workload in an environment, whoever built it.

    tfenv verify my-env --require-gpu
    """
    with shown_progress() as progress:
        report = verify_environment(
            target,
            project_here(),
            full=full,
            data=data,
            cpu=cpu,
            on=options.on,
            srun=options.srun,
            require_gpu=require_gpu,
            timeout=timeout,
            progress=progress,
        )
    show(report.to_json(), report_lines(report), as_json)
    return 0 if report.ok else 1


def report_lines(report: Report) -> Iterator[str]:
    if not report.nodes:
        yield from _check_lines(report)
        return
    for node in report.nodes:
        if node.report:
            yield from (*wrap(f"{node.label}: {node.machine}", "", "  "), "")
            yield from (*_check_lines(node.report), "")
    for node in report.nodes:
        verdict = node.report.verdict if node.report else "not reached"
        yield from field(verdict, f"{node.label}: {node.machine or node.error}")
    if report.gpu_required and report.verdict not in ("gpu", "failed"):
        yield "Not every kind of node ran on a GPU. --require-gpu makes this a failure."


def _check_lines(report: Report) -> Iterator[str]:
    for check in report.checks:
        first, *rest = field(f"{check.status:8}{check.name}", check.detail, width=23)
        yield first.replace(check.status, styled(check.status, _COLOURS[check.status]), 1)
        yield from rest
    yield ""
    yield from field("Verdict", f"{report.verdict}. {report.meaning}")
    if report.failure and report.failure.remedy:
        yield from field("Remedy", report.failure.remedy)
