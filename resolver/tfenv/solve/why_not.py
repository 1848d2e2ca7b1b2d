"""Why a release is not the choice."""

from dataclasses import replace
from typing import Any, NamedTuple

from tfenv.matrix.model import Matrix
from tfenv.request.spec import Request, parse_tensorflow
from tfenv.solve.model import Remark, Target
from tfenv.solve.ranking import choose, nearest_miss
from tfenv.solve.solver import targets_for


class WhyNot(NamedTuple):
    """With no ``remarks``, the release is the choice."""

    tensorflow: str
    works: bool
    remarks: tuple[Remark, ...]

    def to_json(self) -> dict[str, Any]:
        reasons = [{"rule": r.code, "level": r.level, "message": r.message} for r in self.remarks]
        rejected = [r.as_rejection(self.tensorflow) for r in self.remarks if r.level == "reject"]
        why_not = {"tensorflow": self.tensorflow, "works": self.works, "reasons": reasons}
        return {"ok": True, "why_not": why_not, "rejected": rejected}


def why_not(version: str, matrix: Matrix, request: Request) -> WhyNot:
    """The answer for the platform on which the release fares worst."""
    answers = [_on_target(version, target) for target in targets_for(matrix, request, {})]
    return min(answers, key=lambda answer: (answer.works, not answer.remarks))


def _on_target(version: str, target: Target) -> WhyNot:
    asked = replace(target.spec, tensorflow=parse_tensorflow(version, target.matrix))
    best, rejected = choose(target._replace(spec=asked))
    evaluation, (chosen, _) = best or nearest_miss(rejected), choose(target)
    release, remarks = evaluation.release.version, evaluation.at("reject") + evaluation.at("risk")
    if best and not target.spec.allows_release(release):
        message = f"It would work, but you asked for TensorFlow {target.spec.tensorflow}."
        remarks.append(Remark("wish", "note", message))
    elif best and chosen and chosen.release.version != release:
        reason = "is newer" if chosen.release.version > release else "has no such risk"
        if target.spec.preferred_tensorflow and evaluation.is_safe:
            reason = "is nearer to the project's age"
        message = f"It would work, but {chosen.release.version} {reason}. Ask for it with --tf."
        remarks.append(Remark("rank", "note", message))
    elif best:
        remarks = []
    return WhyNot(str(release), evaluation.works, tuple(remarks))
