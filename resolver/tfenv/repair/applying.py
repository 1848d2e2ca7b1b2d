"""Carrying out a treatment. If any part fails, the environment is put back."""

from tfenv.diagnose.patient import Patient
from tfenv.engines.choice import Engines
from tfenv.envfiles.wheels import (
    PREPARE_STARTUP,
    STARTUP_PACKAGE,
    by_file_name,
    temporary_folder_of,
)
from tfenv.processes import run_program
from tfenv.progress import Progress
from tfenv.repair.journal import Journal
from tfenv.repair.planning import Treatment


def apply_treatment(
    treatment: Treatment, patient: Patient, engines: Engines, progress: Progress
) -> None:
    progress.step("Recording the environment's state")
    journal = Journal.begin(patient.prefix, treatment.steps)
    try:
        _change(treatment, patient, engines, progress)
    except BaseException:
        journal.undo()
        raise
    journal.finish()


def _change(treatment: Treatment, patient: Patient, engines: Engines, progress: Progress) -> None:
    if treatment.new_conda:
        progress.step(f"Installing {len(treatment.new_conda)} conda packages")
        # Given an exact list, mamba links a new version without unlinking the old one.
        subdir = str(patient.machine.platform.subdir)
        engines.rattler.install(treatment.conda, patient.prefix, subdir, progress)
    if treatment.remove:
        engines.uv.uninstall(treatment.remove, patient.python)
    with temporary_folder_of(by_file_name(treatment.wheels)) as folder:
        own = [(folder / package.file).as_uri() for package, _ in treatment.wheels]
        if requirements := [*treatment.install, *own]:
            progress.step(f"Installing {len(requirements)} wheels")
            engines.uv.install_unhashed(requirements, patient.python)
    if any(package.name == STARTUP_PACKAGE for package, _ in treatment.wheels):
        # Its links belong to what an undo takes away.
        run_program([patient.python, "-c", PREPARE_STARTUP], timeout=300)
