"""The result of verifying."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Status = Literal["passed", "failed", "skipped"]
WRONG_NUMBERS = "wrong-numbers"

_LIBRARIES_UNCHECKED = (
    "The workload passes on the CPU. There is no GPU here, and tfenv does not know which CUDA "
    "libraries this build needs, so they were not checked: run `tfenv verify` on a machine "
    "with a GPU."
)
_MEANINGS = {
    "gpu": "Kernels ran on every visible GPU and gave the right numbers.",
    "ready": "The CUDA libraries load and the workload passes on the CPU. There is no GPU "
    "here, so the GPU is untested: run `tfenv verify` on a machine that has one.",
    "untested": "There is no NVIDIA driver here, and this build cannot be imported without "
    "one. Nothing was run: run `tfenv verify` on a machine with a GPU.",
    "cpu": "The workload passes on the CPU. This environment does not use a GPU.",
}


class Check(NamedTuple):
    name: str
    status: Status
    detail: str
    remedy: str | None = None
    facts: dict[str, Any] | None = None
    code: str | None = None


class NodeReport(NamedTuple):
    """One kind of node. It has a ``report``, or else an ``error``."""

    on: str
    nodes: tuple[str, ...]
    label: str
    machine: str | None
    report: "Report | None"
    error: str | None

    def to_json(self) -> dict[str, Any]:
        result = self.report.to_json() if self.report else {"ok": False, "verdict": None}
        place = {"on": self.on, "nodes": list(self.nodes), "machine": self.machine}
        return {**result, **place, "error": self.error}


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    python: str
    verdict: str
    checks: tuple[Check, ...]
    gpu_required: bool = False
    earlier: bool = False
    nodes: tuple[NodeReport, ...] = ()
    # Every top module that the workload asked for, found or not.
    sought_modules: list[str] | None = None

    @property
    def ok(self) -> bool:
        if any(node.error for node in self.nodes):
            return False
        return self.verdict == "gpu" if self.gpu_required else self.verdict != "failed"

    @property
    def failure(self) -> Check | None:
        return next((check for check in self.checks if check.status == "failed"), None)

    @property
    def meaning(self) -> str:
        if failure := self.failure:
            return f"The check {failure.name} failed."
        if absent := [node.label for node in self.nodes if node.error]:
            return f"Nothing was run on {', '.join(absent)}."
        required = "" if self.ok else " --require-gpu makes this a failure."
        has_run = any(check.status == "passed" for check in self.checks)
        if self.verdict == "untested" and has_run:
            return _LIBRARIES_UNCHECKED + required
        return _MEANINGS[self.verdict] + required

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "verdict": self.verdict,
            "message": self.meaning,
            "code": self.failure and self.failure.code,
            "cause": self.failure and self.failure.detail,
            "remedy": self.failure and self.failure.remedy,
            "python": self.python,
            "earlier": self.earlier,
            "checks": [check._asdict() for check in self.checks],
            "nodes": [node.to_json() for node in self.nodes],
        }


def earlier_report(saved: dict[str, Any]) -> Report:
    checks = tuple(Check(**check) for check in saved["checks"])
    return Report(python=saved["python"], verdict=saved["verdict"], checks=checks, earlier=True)
