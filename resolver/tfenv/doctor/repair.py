"""Applying a repair, and undoing it. If any part fails, the environment is put back."""

import os
from zlib import crc32

from filelock import BaseFileLock, FileLock

from tfenv.base.errors import BadInput
from tfenv.base.processes import run_program
from tfenv.base.progress import Progress
from tfenv.base.userfolders import cache_folder, require_writable
from tfenv.doctor.journal import Journal
from tfenv.doctor.repair_plan import RepairPlan
from tfenv.doctor.subject import Subject
from tfenv.engines.choice import Engines
from tfenv.lock import generated_wheels as generated
from tfenv.prefix.jobs import require_unused
from tfenv.prefix.prefix import Prefix


def apply_repair(plan: RepairPlan, subject: Subject, engines: Engines, progress: Progress) -> None:
    progress.step("Recording the environment's state")
    subject.prefix.update_record(report=None)
    journal = Journal.begin(subject.prefix.path, plan.steps)
    try:
        _change(plan, subject, engines, progress)
    except BaseException:
        journal.undo(at_once=True)
        raise
    journal.finish()


def undo_last_repair(prefix: Prefix) -> list[str]:
    """Returns the steps that were taken back."""
    if not (journal := Journal.last(prefix.path)):
        Journal.clear_leftovers(prefix.path)
        raise BadInput("nothing-to-undo", f"No repair of {prefix} is on record.")
    if changed := journal.changed_since():
        message = f"Packages or files have changed since the repair ({', '.join(changed[:6])})."
        hint = "Undoing it now could mix their files. Undo those changes first."
        raise BadInput("changed-since", message, [hint])
    with exclusively(prefix):
        steps = journal.steps
        prefix.update_record(report=None)
        journal.undo()
    return steps


def undo_interrupted_repair(prefix: Prefix, progress: Progress) -> None:
    journal = Journal.last(prefix.path)
    if journal and journal.was_interrupted:
        progress.remark("An earlier repair was interrupted. Undoing it first.")
        undo_last_repair(prefix)


def exclusively(prefix: Prefix) -> BaseFileLock:
    """A lock that keeps two repairs of one environment apart."""
    if not os.access(prefix, os.W_OK):
        raise BadInput("read-only", f"{prefix} is not yours to change.", ["Ask its owner."])
    require_unused(prefix.path)
    require_writable(cache_folder(), "its cache", "Set TFENV_CACHE_DIR to a folder of your own.")
    return FileLock(cache_folder() / "locks" / f"{crc32(os.fsencode(prefix)):08x}.lock")


def _change(plan: RepairPlan, subject: Subject, engines: Engines, progress: Progress) -> None:
    if plan.new_conda:
        progress.step(f"Installing {len(plan.new_conda)} conda packages")
        # Given an exact list, mamba links a new version without unlinking the old one.
        subdir = str(subject.machine.platform.subdir)
        engines.rattler.install(plan.conda, subject.prefix.path, subdir, progress)
    if plan.remove:
        engines.uv.uninstall(plan.remove, subject.python)
    with generated.temporary_folder_of(generated.by_file_name(plan.wheels)) as folder:
        own = [(folder / package.file).as_uri() for package, _ in plan.wheels]
        if requirements := [*plan.install, *own]:
            progress.step(f"Installing {len(requirements)} wheels")
            engines.uv.install_unhashed(requirements, subject.python)
    if any(package.name == generated.STARTUP_PACKAGE for package, _ in plan.wheels):
        # Its links belong to what an undo takes away.
        run_program([subject.python, "-c", generated.PREPARE_STARTUP], timeout=300)
