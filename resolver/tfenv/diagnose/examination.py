"""Running every check, and at the end the import, which may confirm or overrule them."""

from collections.abc import Callable, Iterator

from tfenv.diagnose.driver import check_driver
from tfenv.diagnose.libraries import check_libraries
from tfenv.diagnose.packages import check_builds, check_leaks, check_versions
from tfenv.diagnose.patient import Diagnosed, Patient
from tfenv.findings.catalogue import Finding, load_catalogue
from tfenv.findings.explaining import explain_text
from tfenv.progress import Progress
from tfenv.verify.runner import WORKLOAD_VARIABLES
from tfenv.verify.session import Session, WorkloadError

CHECKS: dict[str, Callable[[Patient], Iterator[Diagnosed]]] = {
    "builds": check_builds,
    "versions": check_versions,
    "leaks": check_leaks,
    "libraries": check_libraries,
    "driver": check_driver,
}
_IMPORT_SECONDS = 300.0
_ABOUT_MISSING_FILES = ("cuda-library-missing", "wrong-cuda")
_ABOUT_THE_COMPILER = ("libdevice-missing", "ptxas-missing", "ptxas-too-old")
_SEEN_BY_COMPILING = (*_ABOUT_THE_COMPILER, "gpu-too-new", "no-virtual-memory", "driver-too-old")


def examine(patient: Patient, with_import: bool, progress: Progress) -> list[Diagnosed]:
    found: list[Diagnosed] = []
    for name, check in CHECKS.items():
        try:
            found += check(patient)
        except (OSError, ValueError) as error:
            message = f"The check of the {name} could not finish: {error}"
            found.append(patient.found("check-incomplete", message))
    if with_import and patient.core:
        progress.step("Importing TensorFlow")
        found = _with_import(patient, found)
    by_finding = {each.finding: each for each in found}
    ordered = load_catalogue(patient.matrix.folder).root_first(by_finding)
    # What was seen to stop the import comes before what would fail later.
    return [by_finding[finding] for finding in sorted(ordered, key=lambda each: not each.line)]


def _with_import(patient: Patient, found: list[Diagnosed]) -> list[Diagnosed]:
    env = {key: value for key, value in patient.env.items() if key != "TF_CPP_MIN_LOG_LEVEL"}
    session = Session(
        patient.python, {**env, **WORKLOAD_VARIABLES}, _IMPORT_SECONDS, lambda _: None
    )
    try:
        session.call("load_tensorflow")
        if patient.needs and patient.is_cuda_build:
            loaded = session.call("load_libraries", names=patient.needs.files)
            if not any("error" in each for each in loaded.values()):
                found = [each for each in found if each.finding.code not in _ABOUT_MISSING_FILES]
        expects_gpu = patient.wants_gpu and not any(each.finding.is_problem for each in found)
        count = session.call("list_gpus")["count"] if patient.wants_gpu else 0
        if count and patient.is_cuda_build:
            found = _with_compiling(patient, session, found)
    except WorkloadError as error:
        return _after_failure(patient, found, error)
    finally:
        session.close()
    if count:
        return [
            *found,
            patient.found("gpu-works", f"TensorFlow lists {count} GPU{'s' * (count > 1)}."),
        ]
    return [*found, patient.found("gpu-not-listed")] if expects_gpu else found


def _with_compiling(patient: Patient, session: Session, found: list[Diagnosed]) -> list[Diagnosed]:
    """Whether XLA finds its tools is settled by what it does, and not by the search for them."""
    try:
        if "unavailable" in session.call("xla", device="/device:GPU:0"):
            return found
    except WorkloadError as error:
        known = {each.finding.code for each in found}
        logged = explain_text("\n".join([*error.log, str(error)]), patient.matrix)
        causes = [cause for cause in logged if cause.code in _SEEN_BY_COMPILING]
        new = [cause._replace(number=None) for cause in causes[:1] if cause.code not in known]
        return [*found, *map(Diagnosed, new)]
    return [each for each in found if each.finding.code not in _ABOUT_THE_COMPILER]


def _after_failure(
    patient: Patient, found: list[Diagnosed], error: WorkloadError
) -> list[Diagnosed]:
    logged = explain_text("\n".join([*error.log, str(error)]), patient.matrix)
    causes = [finding for finding in logged if finding.severity == "fatal"]
    lines = {cause.code: cause.line for cause in causes}
    found = [
        each._replace(finding=each.finding._replace(line=lines.get(each.finding.code)))
        for each in found
    ]
    if any(each.finding.severity == "fatal" and each.repair for each in found):
        return found
    if not patient.wants_gpu and "libcuda.so.1" in str(error):
        message = "This build cannot be imported without an NVIDIA driver, and there is none."
        return [*found, patient.found("driver-not-loaded", message)]
    said = str(error).strip().splitlines()[-1][:300]
    cause: Finding = (
        causes[0] if causes else patient.found("import-failed").finding._replace(line=said)
    )
    is_new = cause.code not in {each.finding.code for each in found}
    return [*found, Diagnosed(cause._replace(number=None))] if is_new else found
