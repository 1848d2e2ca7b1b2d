"""The results of lock, create and verify, for people."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tfenv.cli.activation import activations
from tfenv.cli.output import command_field, field, styled, wrap
from tfenv.cli.project_text import account_lines
from tfenv.install.prefix import python_in
from tfenv.machine.host import host_platform
from tfenv.request.options import Options, shell_word
from tfenv.request.project import Project
from tfenv.values import size_text
from tfenv.verify.report import Report

if TYPE_CHECKING:
    from tfenv.envfiles.lockfile import Section
    from tfenv.operations.creation import Created
    from tfenv.operations.locking import Locked

_COLOURS = {"passed": "green", "failed": "red", "skipped": "yellow"}


def locked_lines(locked: "Locked") -> Iterator[str]:
    for section in locked.lock.sections.values():
        count, size = len(section.conda) + len(section.pip), section.download_bytes / 1e6
        yield from field(
            str(section.platform), f"{_about(section)}: {count} packages, {size_text(size)}"
        )
        yield from field(
            "Warning", *(w["message"] for w in section.warnings if w["level"] != "note")
        )
    yield from _files(locked)
    where = "Next" if host_platform().subdir in locked.lock.sections else "There, run"
    yield command_field(where, f"tfenv create {locked.request.name}")


def created_lines(created: "Created") -> Iterator[str]:
    name, here = created.locked.request.name, Project(Path.cwd().resolve())
    if created.report and not created.report.earlier:
        yield from (*report_lines(created.report), "")
    if not created.switched:
        in_store = created.prefix.parent.name == name
        kept = f"The new one is in {here.shown(created.prefix)}. " if in_store else ""
        yield from wrap(
            f"The previous {name} passed its checks, so it stays in use and its files are "
            f"unchanged. {kept}To take the new one anyway, run the command again with --no-verify."
        )
        return
    state = "Built" if created.built else "Up to date:"
    yield styled(f"{state} {_about(created.section)}", "bold")
    if not created.report:
        yield from field("Verdict", f"not verified; run `tfenv verify {name}`")
    elif created.report.earlier:
        yield from field(
            "Verdict", f"{created.report.verdict}, from an earlier run on this machine"
        )
    targets = list(dict.fromkeys(m.on for m in created.locked.request.machines if m.on))
    if targets and not (created.report and created.report.nodes):
        yield command_field("On the nodes", Options(name=name, on=targets).command("verify"))
    if created.locked.plan:
        shown = ("no-gpu", "newer-driver", "wsl2", "ptxas", "metal", "build-missing")
        notes = [
            w.message for w in created.locked.plan.warnings if w.level == "note" and w.code in shown
        ]
        yield from field("Note", *notes)
    yield from _files(created.locked)
    if kernel := created.kernel:
        works = (
            f"does not work: {kernel.fault}" if kernel.fault else "is registered, and ran a cell"
        )
        yield from field("Kernel", f'"{kernel.title}" {works}')
    yield command_field("For an IDE", shell_word(str(python_in(created.prefix))))
    for label, command in activations(created.prefix, host_platform()).items():
        yield command_field(label, command)
    yield command_field("Run", f"tfenv run -n {name} -- python your_script.py")


def report_lines(report: Report) -> Iterator[str]:
    if not report.nodes:
        yield from _check_lines(report)
        return
    for node in report.nodes:
        if node.report:
            yield from (*wrap(f"{node.label}: {node.machine}", "", "  "), "")
            yield from (*_check_lines(node.report), "")
    for node in report.nodes:
        yield from field(
            node.report.verdict if node.report else "not reached",
            f"{node.label}: {node.machine or node.error}",
        )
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


def _about(section: "Section") -> str:
    device = {"cuda": f"CUDA {section.cuda}", "metal": "Metal", "cpu": "CPU only"}
    return (
        f"TensorFlow {section.tensorflow}, Python {section.python}, {device[section.accelerator]}"
    )


def _files(locked: "Locked") -> Iterator[str]:
    folder = f"envs/{locked.request.name}/"
    if locked.plan:
        if locked.request.account:
            yield from account_lines(locked.request.account, locked.plan.changes)
        warnings = (w for section in locked.lock.sections.values() for w in section.warnings)
        yield from field("Moved", *(w["message"] for w in warnings if w["code"] == "moved"))
    several = len({move.platform for move in locked.moves}) > 1
    moves = [
        f"{move.package} {move.before or '(new)'} -> {move.after or '(removed)'}"
        + f" on {move.platform}" * several
        for move in locked.moves
    ]
    yield from field("Changed", *moves)
    if locked.changed:
        yield from field("Commit", f"{folder}: {', '.join(sorted(locked.changed))}")
    else:
        yield from field("Files", f"{folder} is current")
