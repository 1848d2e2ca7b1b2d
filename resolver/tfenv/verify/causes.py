"""From what went wrong in the workload to a cause and a remedy."""

import re
from collections.abc import Callable

from tfenv.faults.catalogue import load_catalogue
from tfenv.faults.explain import explain_text
from tfenv.matrix.model import Matrix
from tfenv.verify.report import Check
from tfenv.verify.session import WorkloadError

REBUILD = "`tfenv create` builds an environment whose parts fit; add --rebuild to replace this one."
_BUSY = ("oom-at-library-init", "out-of-memory")
_SAYS_BUSY = re.compile(
    r"ALLOC_FAILED|\bOOM\b|out.of.memory|failed to allocate|ResourceExhausted|MemoryAllocation"
    r"|DEVICE_UNAVAILABLE|busy or unavailable",
    re.IGNORECASE,
)
# A round figure for a context with the kernels of cuBLAS and cuDNN loaded.
_ROOM_TO_START_MIB = 1024
_ERROR_LINE = re.compile(r"(^|: )[EF]\d{0,4} |Error\b|error:|LLVM ERROR|Could not|Check failed")


def failed_with(name: str, detail: str, code: str, matrix: Matrix) -> Check:
    """A failed check, with the remedy of a known fault."""
    remedy = load_catalogue(matrix.folder).finding(code).remedy
    return Check(name, "failed", detail, remedy, code=code)


def explain_failure(
    name: str, error: WorkloadError, matrix: Matrix, free_mib: Callable[[], int | None]
) -> Check:
    """``free_mib`` asks how much GPU memory is free."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    # TensorFlow wraps an import error in advice; the cause is the last error inside it.
    inner = [line for line in lines[1:] if re.match(r"\w+Error: ", line)]
    detail = inner[-1] if inner else " ".join(lines[:3])
    if detail.startswith("Python ") and (said := telling_line(error.log, _ERROR_LINE)):
        detail = f"{detail} after: {said}"
    detail = detail if len(detail) <= 500 else f"{detail[:500]}..."
    if error.timed_out:
        slow = "A first start that compiles PTX can take half an hour. Raise --timeout."
        return Check(name, "failed", detail, slow)
    if "SyntaxError" in "".join(error.log[-3:]):
        return Check(name, "failed", detail, "verify needs Python 3.6 or later in the environment.")
    # What only degrades, such as a missing driver, is in the log too, and did not stop it.
    found = explain_text("\n".join([*error.log, str(error)]), matrix)
    if not (cause := next((each for each in found if each.severity == "fatal"), None)):
        return Check(name, "failed", detail, REBUILD)
    if cause.code in _BUSY and "SIGKILL" not in detail:
        if not _is_busy("\n".join([*error.log, str(error)]), free_mib):
            said = f"{detail} ({cause.line})" if cause.line and cause.line not in detail else detail
            return failed_with(name, said, "library-start-failed", matrix)
        # The workload is tiny, so it is others that fill the card.
        remedy = "Wait for its other jobs, or choose a free card with CUDA_VISIBLE_DEVICES."
        return Check(name, "failed", f"the GPU is busy: {detail}", remedy, code=_BUSY[0])
    return Check(name, "failed", detail, f"{cause.message} {cause.remedy}", code=cause.code)


def _is_busy(log: str, free_mib: Callable[[], int | None]) -> bool:
    """cuBLAS and cuDNN fail to start in the same words whether or not memory is the cause."""
    if _SAYS_BUSY.search(log):
        return True
    free = free_mib()
    return free is not None and free < _ROOM_TO_START_MIB


def telling_line(log: list[str], pattern: re.Pattern[str]) -> str | None:
    """The last line that matches, without TensorFlow's time stamp and source position."""
    found = next((line for line in reversed(log) if pattern.search(line)), None)
    return re.sub(r"^.*?\.(cc|h):\d+\] ", "", found).strip() if found else None
