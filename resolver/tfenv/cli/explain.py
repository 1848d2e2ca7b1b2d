"""The flags and the text of tfenv explain."""

import sys
from collections.abc import Iterator, Sequence

from tfenv.base.textfiles import STANDARD_INPUT
from tfenv.cli.flags import AS_JSON, argument, command
from tfenv.cli.output import command_field, field, show, styled
from tfenv.commands.explain import explain_log
from tfenv.faults.catalogue import Finding


@command()
def main(
    file: str = argument("[FILE]", "A log. By default, standard input.", STANDARD_INPUT),
    as_json: bool = AS_JSON,
) -> None:
    """Find the cause in an error message or a log.

    tfenv explain train.log
    """
    if file == STANDARD_INPUT and sys.stdin.isatty():
        end = "Ctrl-Z and Enter" if sys.platform == "win32" else "Ctrl-D"
        print(f"Paste the log, then press {end} on a line of its own.", file=sys.stderr)
    explanation = explain_log(file)
    show(explanation.to_json(), _explanation_lines(explanation.findings), as_json)


def _explanation_lines(findings: Sequence[Finding]) -> Iterator[str]:
    if not any(finding.is_problem or finding.code == "user-code" for finding in findings):
        yield "tfenv found nothing wrong with the environment in this log."
        yield "" if findings else "`tfenv doctor` examines the environment itself."
    yield from finding_lines(findings)


def finding_lines(findings: Sequence[Finding]) -> Iterator[str]:
    problems = [f for f in findings if f.is_problem or f.code == "user-code"]
    for index, finding in enumerate(problems):
        label, tag = "Result", ""
        if finding.is_problem:
            label, tag = "Cause", f" [{finding.code}, {finding.severity}]"
        label = "Also" if index else label
        first, *rest = field(label, finding.message + tag)
        yield from (first.replace(label, styled(label, "red" if tag else "bold"), 1), *rest)
        yield from _evidence(finding)
        if finding.advice:
            yield from field("Remedy", finding.advice)
        if finding.command:
            yield command_field("Run", finding.command)
        if finding is not findings[-1]:
            yield ""
    for finding in (finding for finding in findings if finding not in problems):
        yield from field("Works" if finding.is_good_news else "Harmless", finding.message)
        yield from _evidence(finding, 120)


def _evidence(finding: Finding, longest: int = 400) -> list[str]:
    if not finding.line:
        return []
    line = finding.line if len(finding.line) <= longest else f"{finding.line[:longest]}..."
    return field("  shown by", f"line {finding.number}: {line}" if finding.number else line)
