"""Explaining a log by what is really installed where it was written."""

from functools import cached_property
from pathlib import Path
from typing import IO

from packaging.version import Version

from tfenv.base.progress import SILENT
from tfenv.base.values import line_of
from tfenv.doctor.companion_cure import with_fitting_companion
from tfenv.doctor.diagnosis import advise, doctor_command
from tfenv.doctor.examine import examine
from tfenv.doctor.failing_files import tree_of
from tfenv.doctor.keras_cure import with_way_to_keras_2
from tfenv.doctor.missing_packages import with_declared_extra, with_later_imports
from tfenv.doctor.other_python import (
    of_other_version,
    with_installed_module,
    with_installed_program,
)
from tfenv.doctor.subject import Subject
from tfenv.faults.catalogue import Finding, load_catalogue
from tfenv.faults.change import FROM_HERE
from tfenv.faults.explain import Explanation, explain
from tfenv.faults.imports.hiding import hiding_in_folder
from tfenv.faults.imports.own_modules import missing_module, module_in_folder, uninstalled_project
from tfenv.faults.parsing.facts import Facts, releases_of
from tfenv.faults.parsing.frames import PROJECT
from tfenv.faults.parsing.scan import Hit
from tfenv.faults.remedies.fitted_changes import with_installed_builds, with_release_for_keras
from tfenv.matrix.names import covered_modules, name_table
from tfenv.matrix.tf1 import KERAS_PACKAGE

# doctor's checks find these wherever they are, so their absence rules them out.
_CHECKED = (
    "cpu-build-installed",
    "cuda-library-missing",
    "cudnn-runtime-mismatch",
    "driver-too-old",
    "gpu-too-new",
    "libdevice-missing",
    "ptxas-missing",
    "zlibwapi-missing",
)
_NO_MEMORY = "out-of-memory"
_NO_GPU_HERE = (
    "tfenv finds no NVIDIA GPU here. If the log is from this machine, no driver helps, and"
    " TensorFlow uses the CPU. A job on a cluster, or a container, must ask for a GPU."
)
_NEVER_THE_CAUSE = ("cupti-missing", "ptx-jit-slow-start", "wrong-cuda")


class LogJoiner:
    """``target`` is how the user named the environment, and ``folder`` is the project's."""

    def __init__(self, subject: Subject, target: str | Path | None, folder: Path) -> None:
        self._subject, self._target, self._folder = subject, target, folder
        self._faults = load_catalogue(subject.matrix.folder).faults

    @cached_property
    def facts(self) -> Facts:
        """Under the TensorFlow 1 layer, the versions are those that programs see."""
        subject, folder = self._subject, self._subject.matrix.folder
        packages = [
            name_table(folder, module).package for module in sorted(covered_modules(folder))
        ]
        versions = {name: subject.version_of(name) for name in packages}
        versions["tensorflow"] = subject.tensorflow
        if subject.tf1_layer:
            versions["tensorflow"] = subject.tf1_layer.version
            versions["keras"] = subject.version_of(KERAS_PACKAGE)
        known = {name: Version(version.public) for name, version in versions.items() if version}
        releases = releases_of(known.get("tensorflow"), subject.matrix)
        capability = max(
            filter(None, (gpu.capability for gpu in subject.machine.gpus)), default=None
        )
        return Facts(
            python=line_of(subject.version),
            platform=subject.platform,
            versions=known,
            releases=releases,
            capability=capability,
            packages=frozenset(subject.packages),
            import_path=tuple(map(str, subject.import_path)),
        )

    def explain(self, log: IO[bytes]) -> Explanation:
        explanation = explain(log, self._subject.matrix, self.facts)
        findings = [with_installed_module(each, self._subject) for each in explanation.findings]
        findings = [with_installed_program(each, self._subject) for each in findings]
        if python := explanation.other_python:
            return of_other_version(explanation._replace(findings=findings), python, self._subject)
        findings = [self._with_whole_cure(each, explanation) for each in findings]
        findings = [self._for_this_machine(self._for_this_environment(each)) for each in findings]
        if own := self._in_the_folder(explanation):
            own = self._with_whole_cure(own, explanation)
            findings = [
                self._for_this_environment(own),
                *(each for each in findings if not each.is_cause),
            ]
        elif explanation.is_open and (explanation.error or findings):
            findings = self._settled(findings)
        joined = explanation._replace(findings=findings, next_step=doctor_command(self._target))
        if explanation.verdict == "environment" and joined.verdict == "harmless":
            return self._with_its_guess_ruled_out(joined, explanation.findings[0])
        return joined

    def _with_whole_cure(self, finding: Finding, explanation: Explanation) -> Finding:
        finding = with_fitting_companion(finding, explanation.frames, self._subject)
        finding = with_declared_extra(finding, self._subject)
        finding = with_way_to_keras_2(
            finding, explanation.frames, self._folder, self._subject.matrix
        )
        return with_later_imports(finding, explanation.frames, self._subject, self._folder)

    def _with_its_guess_ruled_out(self, joined: Explanation, guess: Finding) -> Explanation:
        """The line that gave the guess still needs a reason."""
        if not self._subject.cpu_asked:
            return joined._replace(error=Hit(guess.line or "", guess.number or 0, None))
        message = "This environment was built for the CPU, so TensorFlow finds no GPU."
        expected = load_catalogue(self._subject.matrix.folder).finding("no-gpu", message)
        expected = expected._replace(line=guess.line, number=guess.number)
        return joined._replace(findings=[expected, *joined.findings])

    def _in_the_folder(self, explanation: Explanation) -> Finding | None:
        """The log cannot tell a package from a file of the project, and the folder can."""
        if not (error := explanation.error):
            return None
        found = hiding_in_folder(error.line, self._folder, self._subject.matrix)
        found = found or uninstalled_project(error.line, self._folder, self._subject.matrix)
        is_asked_by_project = all(frame.owner == PROJECT for frame in explanation.frames[-1:])
        if not found and is_asked_by_project and explanation.is_open:
            found = self._own_module(error.line)
        return found and found._replace(line=error.line, number=error.number)

    def _own_module(self, line: str) -> Finding | None:
        matrix, folder = self._subject.matrix, self._folder
        if not (module := missing_module(line, matrix)):
            return None
        homes = tree_of(folder).modules.get(module, ())
        return module_in_folder(module, homes, folder, matrix)

    def _settled(self, findings: list[Finding]) -> list[Finding]:
        subject = self._subject
        seen = advise(examine(subject, False, SILENT), subject, self._target)
        seen = [each for each in seen if each.is_problem and each.code not in _NEVER_THE_CAUSE]
        guesses = {each.code: each for each in findings if not each.is_certain}
        is_about_gpu = any(self._faults[code].stage == "gpu" for code in guesses)
        confirmed = [
            each._replace(line=guess.line, number=guess.number)
            for each in seen
            if (guess := guesses.get(each.code))
        ]
        others = [
            each._replace(is_certain=False)
            for each in seen
            if (
                is_about_gpu if self._faults[each.code].stage == "gpu" else each.severity == "fatal"
            )
        ]
        # Without the card here, the log may come from another machine.
        ruled_out = list(_CHECKED if subject.machine.gpus else ())
        if subject.cpu_asked:
            ruled_out += [c for c in guesses if self._faults[c].stage == "gpu" and c != _NO_MEMORY]
        left = [each for each in guesses.values() if each.code not in ruled_out]
        causes = {each.code: each for each in confirmed or (*others, *left)}
        return [*causes.values(), *(f for f in findings if f.is_certain and f.code not in causes)]

    def _for_this_machine(self, finding: Finding) -> Finding:
        """It stays a fault, since the log may come from another machine."""
        machine = self._subject.machine
        lacks_driver = finding.code == "driver-not-loaded" and finding.severity == "degraded"
        if not lacks_driver or machine.gpus or machine.problems:
            return finding
        advice = f"{_NO_GPU_HERE} If it is from another machine: {finding.advice}"
        return finding._replace(advice=advice)

    def _with_fitting_change(self, finding: Finding) -> Finding:
        matrix = self._subject.matrix
        change = with_installed_builds(finding.change, self._subject.version_of, matrix)
        change = with_release_for_keras(change, self.facts.tensorflow, matrix)
        if change != finding.change and finding.command == finding.change.command():
            return finding.cured_by(change)
        return finding._replace(change=change)

    def _for_this_environment(self, finding: Finding) -> Finding:
        finding = self._with_fitting_change(finding)
        command = finding.command or ""
        if command.startswith("tfenv doctor"):
            command = command.replace("tfenv doctor", doctor_command(self._target), 1)
        elif finding.change and command.startswith(FROM_HERE):
            start = self._subject.create_command
            if self._subject.name_here:
                is_of_1 = finding.code == "tf1-code-on-tf2" and finding.change.tf == "1.15"
                command = f"{start} --from ." if is_of_1 else finding.change.command(start)
            elif not self._subject.is_system and not finding.change.tf:
                command = finding.change.command(start)
        return finding._replace(command=command or None)
