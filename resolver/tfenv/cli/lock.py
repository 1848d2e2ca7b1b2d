"""The flags and the text of tfenv lock."""

from collections.abc import Iterator

from tfenv.base.values import size_text
from tfenv.cli.flags import AS_JSON, OVERWRITE, PLANNING, command, flag
from tfenv.cli.output import command_field, field, show
from tfenv.cli.progress import shown_progress
from tfenv.cli.project_text import import_report_lines
from tfenv.commands.lock import lock_environment
from tfenv.lock.locked import Locked
from tfenv.lock.lockfile import Section
from tfenv.machine.host import host_platform
from tfenv.request.options import Options
from tfenv.solve.plan import WITH_LAYER


@command(*PLANNING)
def main(
    options: Options,
    check: bool = flag("--check", "Only say whether the files are current."),
    upgrade: bool = flag("--upgrade", "Move every pin to the newest that fits."),
    overwrite: bool = OVERWRITE,
    as_json: bool = AS_JSON,
) -> None:
    """Resolve the plan and write envs/NAME. Installs nothing.

    tfenv lock team --machine laptop.json --machine server.json
    """
    with shown_progress() as progress:
        locked = lock_environment(
            options, check=check, upgrade=upgrade, overwrite=overwrite, progress=progress
        )
    show(locked.to_json(), _locked_lines(locked), as_json)


def _locked_lines(locked: Locked) -> Iterator[str]:
    for section in locked.lock.sections.values():
        count, size = len(section.conda) + len(section.pip), size_text(section.download_bytes / 1e6)
        about = f"{headline(locked, section)}: {count} packages, {size}"
        yield from field(str(section.platform), about)
        warnings = [each["message"] for each in section.warnings if each["level"] != "note"]
        yield from field("Warning", *warnings)
    yield from file_lines(locked)
    where = "Next" if host_platform().subdir in locked.lock.sections else "There, run"
    yield command_field(where, f"tfenv create {locked.request.name}")


def headline(locked: Locked, section: Section) -> str:
    titles = {device.accelerator: device.title for device in locked.request.matrix.plugin_devices}
    device = f"CUDA {section.cuda}" if section.cuda else titles.get(section.accelerator, "CPU only")
    layer = WITH_LAYER if section.tf1_layer else ""
    return f"TensorFlow {section.tensorflow}{layer}, Python {section.python}, {device}"


def file_lines(locked: Locked) -> Iterator[str]:
    """What has changed, and which files to commit."""
    folder = f"envs/{locked.request.name}/"
    if locked.plan:
        if import_report := locked.request.import_report:
            yield from import_report_lines(import_report, locked.plan.changes, locked.plan.gaps)
            yield from field("Warning", *(message for _, message in import_report.warnings))
        notes = dict.fromkeys(
            w.message for p in locked.plan.platforms for w in p.warnings if w.code == "tf1-layer"
        )
        yield from field("Layer", *notes)
        if age := locked.plan.age:
            yield from field("Age", f"Packages are as of {age} where they can be; see --age.")
        warnings = (w for section in locked.lock.sections.values() for w in section.warnings)
        yield from field("Moved", *(w["message"] for w in warnings if w["code"] == "moved"))
    has_several = len({move.platform for move in locked.moves}) > 1
    moves = []
    for platform, package, before, after in locked.moves:
        move = f"{package} {before or '(new)'} -> {after or '(removed)'}"
        moves.append(f"{move} on {platform}" if has_several else move)
    yield from field("Changed", *moves)
    if locked.changed:
        yield from field("Commit", f"{folder}: {', '.join(sorted(locked.changed))}")
    else:
        yield from field("Files", f"{folder} is current")
