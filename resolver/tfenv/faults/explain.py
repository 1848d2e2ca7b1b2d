"""From the signs in a log to findings, the root cause first."""

import io
import re
from collections.abc import Iterable
from typing import IO

from packaging.version import Version

from tfenv.base.values import Platform, line_of
from tfenv.faults.catalogue import Catalogue, Fault, Finding, Sign, load_catalogue
from tfenv.faults.logtext import pieces
from tfenv.faults.scan import Hit, Scan, scan
from tfenv.matrix.library_files import lines_text, official_builds, releases_loading
from tfenv.matrix.model import Matrix

_NOT_FOR_USERS_TO_MEND = re.compile(r"ImportError|ModuleNotFoundError|InternalError|UnknownError")


def explain_stream(stream: IO[bytes], matrix: Matrix) -> list[Finding]:
    catalogue = load_catalogue(matrix.folder)
    signs = (sign.text for fault in catalogue.faults.values() for sign in fault.signs)
    phrases = [text for text in signs if not text.replace("…", "").isascii()]
    return _Reasoning(scan(pieces(stream, phrases), catalogue), catalogue, matrix).findings()


def explain_text(text: str, matrix: Matrix) -> list[Finding]:
    return explain_stream(io.BytesIO(text.encode(errors="replace")), matrix)


def engine_fault(output: str, matrix: Matrix) -> Finding | None:
    """Why an installer failed."""
    catalogue = load_catalogue(matrix.folder)
    # Without addresses and file names, whose digits and words would mislead.
    words = re.sub(r"\S*(://|\.whl|\.conda|\.bz2)\S*", "", output)
    own = (
        catalogue.finding(fault.code)
        for fault in catalogue.faults.values()
        if any(re.search(pattern, words, re.IGNORECASE) for pattern in fault.engine)
    )
    general = (finding for finding in explain_text(output, matrix) if finding.is_problem)
    return next(iter(catalogue.root_first([*own, *general])), None)


class _Reasoning:
    def __init__(self, found: Scan, catalogue: Catalogue, matrix: Matrix) -> None:
        self._found, self._catalogue, self._matrix = found, catalogue, matrix
        self._facts = {name for name, signs in catalogue.facts.items() if self._first(signs)}
        named = self._first(catalogue.facts["release"])
        stated = Version(named.version) if named and named.version else None
        self._release = stated if stated in matrix.releases else None

    def findings(self) -> list[Finding]:
        sure = self._with_signs(weak=False)
        problems = [finding for finding in sure if finding.is_problem]
        harmless = sorted((f for f in sure if not f.is_problem), key=lambda f: f.number or 0)
        gpu_seen = next((f.number for f in harmless if f.code == "gpu-works"), None)
        doubts = [] if problems else self._with_signs(weak=True)
        # A line that shows the GPU settles what only suggested that there would be none.
        for doubt in (*doubts, *(f for f in problems if f.code == "cuda-library-missing")):
            problems = [finding for finding in problems if finding != doubt]
            is_settled = gpu_seen and (doubt in doubts or gpu_seen > (doubt.number or 0))
            if is_settled and doubt.severity != "fatal":
                harmless.append(_settled(doubt))
            else:
                problems.append(doubt)
        if not problems and (hit := self._found.exception):
            problems = [self._unknown(hit)]
        return self._catalogue.root_first([*problems, *harmless])

    def _with_signs(self, weak: bool) -> list[Finding]:
        findings = []
        for fault in self._catalogue.faults.values():
            signs = (s for s in fault.signs if s.is_weak == weak and all(map(self._holds, s.needs)))
            if hit := self._first(signs):
                findings.append(self._about(fault, hit)._replace(line=hit.line, number=hit.number))
        return findings

    def _holds(self, need: str) -> bool:
        return (need.lstrip("!") in self._facts) != need.startswith("!")

    def _first(self, signs: Iterable[Sign]) -> Hit | None:
        hits = (self._found.hits[sign] for sign in signs if sign in self._found.hits)
        return min(hits, key=lambda hit: hit.number, default=None)

    def _about(self, fault: Fault, hit: Hit) -> Finding:
        message, release, severity = fault.message, self._release, fault.severity
        if fault.code == "cuda-library-missing":
            if self._found.libraries:
                message, newest = releases_loading(self._found.libraries, self._matrix)
                release = release or newest
            stops = re.search("ImportError|Could not (load library|locate)", hit.line)
            severity = "fatal" if stops else severity
        elif fault.code == "ptxas-missing" and not self._found.exception:
            # Outside XLA, TensorFlow falls back on the driver.
            severity = severity if re.search("OP_REQUIRES|Error|Aborted", hit.line) else "degraded"
        elif fault.code == "native-windows-no-gpu" and re.search("ERROR|and-cuda", hit.line):
            severity = "fatal"
        elif fault.code == "cudnn-runtime-mismatch" and hit.version:
            message += self._releases_built_with(Version(hit.version))
        elif fault.code == "no-wheel-for-python" and release:
            builds = self._matrix.releases[release].builds
            pythons = sorted({p for b in builds if b.source == "pip" for p in b.pythons})
            message += f" TensorFlow {release} has wheels up to Python {pythons[-1]}."
        elif fault.code == "native-windows-no-gpu" and "windows" not in self._facts:
            listed = "The log does not show the system, so `tfenv doctor` must confirm this."
            message += f" {listed}"
        return self._catalogue.finding(fault.code, message, release)._replace(severity=severity)

    def _releases_built_with(self, cudnn: Version) -> str:
        builds = official_builds(self._matrix, Platform.LINUX).items()
        floor = re.compile(rf"(>=|==){re.escape(str(line_of(cudnn)))}\b")
        fitting = [release for release, build in builds if floor.search(str(build.cudnn))]
        built = f" TensorFlow {lines_text(fitting, self._matrix)} was built with {line_of(cudnn)}."
        return built if fitting else ""

    def _unknown(self, hit: Hit) -> Finding:
        finding = self._catalogue.finding("user-code")._replace(line=hit.line, number=hit.number)
        if not _NOT_FOR_USERS_TO_MEND.search(hit.line):
            return finding
        return finding._replace(
            message="tfenv found nothing wrong with the environment in this log.",
            advice="An error of this kind can still come from it.",
            command="tfenv doctor",
        )


def _settled(finding: Finding) -> Finding:
    message = "This reads like a fault, but TensorFlow went on to find the GPU."
    return finding._replace(severity="harmless", message=message, advice=None, command=None)
