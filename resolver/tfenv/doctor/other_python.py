"""A log that another Python wrote than the environment's, as a notebook's kernel or an editor's."""

from packaging.version import Version

from tfenv.base.requirements import CONDA, CONDA_PROGRAMS, package_name
from tfenv.base.values import line_of
from tfenv.doctor.subject import Subject
from tfenv.faults.catalogue import Finding, load_catalogue
from tfenv.faults.change import Change
from tfenv.faults.explain import Explanation
from tfenv.faults.imports.own_modules import MISSING_MODULE


def of_other_version(explanation: Explanation, python: Version, subject: Subject) -> Explanation:
    """Adds that as a guess, since the error may come with the environment's Python too."""
    causes, advice = [each for each in explanation.findings if each.is_problem], _advice(subject)
    if explanation.verdict == "program" or any(each.advice == advice for each in causes):
        return explanation
    own = line_of(subject.version)
    message = f"Python {python} wrote this log, and this environment has {own}."
    finding = load_catalogue(subject.matrix.folder).finding("environment-not-active", message)
    rest = [each for each in explanation.findings if not each.is_cause]
    guess = finding._replace(advice=advice, is_certain=False)
    return explanation._replace(findings=[*causes, guess, *rest])


def with_installed_module(finding: Finding, subject: Subject) -> Finding:
    """A module that the log misses needs no install if the environment has it."""
    missing = MISSING_MODULE.search(finding.line or "") if finding.is_problem else None
    if not (missing and subject.has_module(missing[1])):
        return finding
    message = (
        f"This environment has {missing[1]}, and the Python that ran the program did not find it. "
        "That was another Python, or the log is older than the install."
    )
    return finding._replace(
        message=message, advice=_advice(subject), command=None, change=Change(), is_certain=True
    )


def with_installed_program(finding: Finding, subject: Subject) -> Finding:
    """One that the environment has is on the PATH only where that is active."""
    packages = finding.change.packages
    if len(packages) != 1 or not packages[0].startswith(CONDA):
        return finding
    name = package_name(packages[0])
    installed = {record.name for record in subject.prefix.conda_records()}
    if name not in CONDA_PROGRAMS & installed:
        return finding
    message = f"{finding.message} This environment has {name}."
    record = subject.prefix.record
    way = f"put it after `tfenv run -n {record.name} --`" if record else "activate it first"
    advice = f"If the command ran outside the environment, {way}."
    return finding._replace(
        message=message, advice=advice, command=None, change=Change(), is_certain=False
    )


def _advice(subject: Subject) -> str:
    """The path of a Python that tfenv has built changes with each build."""
    if record := subject.prefix.record:
        return (
            f"In the project's folder, put the command after `tfenv run -n {record.name} --`. "
            f"For a notebook, `tfenv create {record.name} --kernel` adds a kernel."
        )
    return (
        f"Run the program with {subject.python}. "
        "In a notebook or an editor, choose that Python as the kernel or the interpreter."
    )
