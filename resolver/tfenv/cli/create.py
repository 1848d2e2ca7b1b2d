"""The flags and the text of tfenv create."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tfenv.base.values import shell_word, shortened
from tfenv.cli.activation import activations
from tfenv.cli.flags import AS_JSON, OVERWRITE, PLANNING, YES, command, flag
from tfenv.cli.lock import file_lines, headline
from tfenv.cli.output import command_field, field, show, styled, wrap
from tfenv.cli.progress import shown_progress
from tfenv.cli.project_text import project_check_lines
from tfenv.cli.trial_text import trial_lines
from tfenv.cli.verify import REQUIRE_GPU, TIMEOUT, report_lines
from tfenv.commands.create import Created, create_environment
from tfenv.commands.hand_changes import MOST_FILES_NAMED, adopt_command, restore_command
from tfenv.machine.host import host_platform
from tfenv.prefix.prefix import Prefix
from tfenv.request.options import Options

_building = partial(flag, group="Building")
_SHOWN_NOTES = ("no-gpu", "newer-driver", "wsl2", "ptxas", "metal", "build-missing", "custom-ops")


@command(*PLANNING)
def main(
    options: Options,
    prefix: Path | None = _building("--prefix PATH", "Build here, not in .envs. Remembered.", None),
    conda_name: str | None = _building("--conda-name NAME", "Build for `conda activate`.", None),
    bundle: Path | None = _building("--bundle PATH", "Install from a bundle, offline.", None),
    kernel: bool = _building("--kernel", "Register a Jupyter kernel, and run a cell in it."),
    locked: bool = _building("--locked", "Fail if tfenv.toml and the lock disagree."),
    any_machine: bool = _building("--any-machine", "Install a lock that is for other machines."),
    rebuild: bool = _building("--rebuild", "Build again, even if it is current."),
    try_command: str | None = flag(
        "--try COMMAND", "Run this in the build, and cure what a version can.", None, "Verifying"
    ),
    verify: bool = flag("--verify/--no-verify", "Run the workload afterwards.", True, "Verifying"),
    require_gpu: bool = REQUIRE_GPU,
    timeout: float = TIMEOUT,
    overwrite: bool = OVERWRITE,
    yes: bool = YES,
    as_json: bool = AS_JSON,
) -> int:
    """Lock if needed, install and verify.

    tfenv create my-env --tf 2.10 --with pandas
    tfenv create --from .
    tfenv create --from . --try "python demo.py"
    """
    with shown_progress() as progress:
        created = create_environment(
            options,
            prefix=prefix,
            conda_name=conda_name,
            bundle=bundle,
            kernel=kernel,
            locked=locked,
            any_machine=any_machine,
            verify=verify,
            require_gpu=require_gpu,
            rebuild=rebuild,
            overwrite=overwrite,
            timeout=timeout,
            progress=progress,
            try_command=try_command,
            try_output=sys.stderr.buffer if try_command else None,
        )
    show(created.to_json(), created_lines(created), as_json)
    return 0 if created.ok else 1


def created_lines(created: Created) -> Iterator[str]:
    locked, report, prefix = created.locked, created.report, Prefix(created.prefix)
    name = locked.request.name
    if report and not report.earlier:
        yield from (*report_lines(report), "")
    if not created.switched:
        place = locked.request.project.shown(prefix.path)
        kept = f"The new one is in {place}. " if prefix.path.parent.name == name else ""
        yield from wrap(
            f"The previous {name} passed its checks, so it stays in use and its files are "
            f"unchanged. {kept}To take the new one anyway, run the command again with --no-verify."
        )
        return
    state = "Built" if created.built else "Up to date:"
    state = "Changed by hand since it was built:" if created.changes else state
    check = created.project_check
    but = ", but it lacks names that the project uses" if check and check.in_main_code else ""
    but = (
        ", but your command fails in it" if created.trial and not created.trial.kept.passed else but
    )
    yield styled(f"{state} {headline(locked, created.section)}{but}", "bold")
    if not report:
        yield from field("Verdict", f"not verified; run `tfenv verify {name}`")
    elif report.earlier:
        yield from field("Verdict", f"{report.verdict}, from an earlier run on this machine")
    targets = list(dict.fromkeys(m.on for m in locked.request.machines if m.on))
    if targets and not (report and report.nodes):
        yield command_field("On the nodes", Options(name=name, on=targets).command("verify"))
    if locked.plan:
        notes = [each for each in locked.plan.warnings if each.level == "note"]
        yield from field("Note", *(note.message for note in notes if note.code in _SHOWN_NOTES))
    yield from file_lines(locked)
    yield from project_check_lines(check) if check else ()
    yield from hand_change_lines(created)
    if kernel := created.kernel:
        works = "is registered, and ran a cell"
        state = f"does not work: {kernel.fault}" if kernel.fault else works
        yield from field("Kernel", f'"{kernel.title}" {state}')
    yield command_field("For an IDE", shell_word(str(prefix.python)))
    for label, line in activations(prefix, host_platform()).items():
        yield command_field(label, line)
    yield command_field("Run", f"tfenv run -n {name} -- python your_script.py")
    yield from trial_lines(created.trial) if created.trial else ()


def hand_change_lines(created: Created) -> Iterator[str]:
    changes, request = created.changes or created.left_behind, created.locked.request
    if not changes:
        return
    label = "By hand" if created.changes else "Left out"
    texts = [", ".join(map(str, changes.packages))] if changes.packages else []
    if changes.files:
        files = ", ".join(shortened(changes.files, MOST_FILES_NAMED))
        texts.append(f"{files}, in {request.project.shown(changes.folder)}")
    if not created.changes:
        texts.insert(0, "The new build does not have these changes that were made by hand:")
    yield from field(label, *texts)
    if adopt := adopt_command(changes, request):
        yield command_field("To keep them", adopt)
    if created.changes:
        yield command_field("To undo them", restore_command(request))
