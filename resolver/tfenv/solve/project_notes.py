"""The changes to a project that follow from the chosen release."""

import re
from collections.abc import Iterator

from packaging.version import Version

from tfenv.base.requirements import Dependency
from tfenv.base.values import line_of
from tfenv.importer.model import Adjustment, ImportReport
from tfenv.solve.model import Candidate


def changes_for(
    import_report: ImportReport, candidate: Candidate, unmet: list[Dependency]
) -> Iterator[Adjustment]:
    """``unmet`` are the requirements whose markers do not hold."""
    for pin in import_report.cuda_pins:
        yield Adjustment(pin.origin, pin.text, _why_replaced(pin, candidate))
    yield from import_report.changes
    told = {change.origin for change in import_report.changes}
    for need in (need for need in unmet if need.origin not in told):
        yield Adjustment(need.origin, need.text, "left out, since its marker does not hold")
    for limit in candidate.release.limits_for(candidate.python):
        if limit.role == "cap" and not candidate.build.conda:
            requirement = f"{limit.package}{limit.versions}"
            yield Adjustment("tfenv", requirement, f"added, since {limit.why}")


def _why_replaced(pin: Dependency, candidate: Candidate) -> str:
    own, chosen, release = candidate.build.cuda, candidate.cuda, candidate.release.version
    if not (own and chosen):
        return "left out, since this build uses no CUDA"
    found = re.search(r"=([0-9]+\.[0-9]+)", pin.text)
    pinned = Version(found[1]) if found else None
    if "cudnn" in pin.name:
        instead = f"replaced by cuDNN {chosen.cudnn}"
        is_wrong = pinned and pinned not in own.cudnn
        return f"{instead}, since TensorFlow {release} needs {own.cudnn}" if is_wrong else instead
    instead = f"replaced by tfenv's set for CUDA {line_of(chosen.cuda)}"
    is_toolkit = re.fullmatch(r"cuda|cuda-?toolkit.*|cuda-version|.*cuda-runtime.*", pin.name)
    if is_toolkit and pinned and pinned not in (own.cuda, line_of(chosen.cuda)):
        return f"{instead}, since TensorFlow {release} was built for CUDA {own.cuda}"
    return instead
