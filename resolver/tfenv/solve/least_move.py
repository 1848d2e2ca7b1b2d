"""Where no release suits all that a project needs, letting as little as possible give way."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from tfenv.base.requirements import Dependency, unpinned
from tfenv.request.spec import Spec
from tfenv.solve.model import Evaluation, Remark, Target
from tfenv.solve.ranking import choose

_ABOUT_PACKAGES = ("packages", "frameworks")
_MOST_COMBINED = 2
_MOST_TRIED = 8


def least_move(
    target: Target, rejected: Sequence[Evaluation]
) -> tuple[Target, list[Remark]] | None:
    """A target that has a solution, with a note for each need that gave way."""
    objections = [
        remark.message
        for each in rejected
        if all(remark.code in _ABOUT_PACKAGES for remark in each.at("reject"))
        for remark in each.at("reject")
    ]
    causes = {
        need: cause
        for need in target.spec.needs
        if target.spec.may_move(need)
        if (cause := next((text for text in objections if str(need) in text), None))
    }
    for moved, drops in _choices(list(causes), target.spec):
        looser = target._replace(spec=_without_pins(target.spec, moved, drops))
        if choose(looser)[0]:
            return looser, [_note(need, causes[need], drops, target.spec) for need in moved]
    return None


def _choices(needs: list[Dependency], spec: Spec) -> Iterator[tuple[Sequence[Dependency], bool]]:
    """What tfenv inferred goes before what the project says. True leaves the inferred ones out."""
    inferred = [need for need in needs if need in spec.inferred]
    for among, drops in ((inferred, False), (inferred, True), (needs, False), (needs, True)):
        if drops and not inferred:
            continue
        for count in range(1, _MOST_COMBINED + 1):
            yield from ((some, drops) for some in combinations(among[:_MOST_TRIED], count))
        if len(among) > _MOST_COMBINED:
            yield among, drops


def _without_pins(spec: Spec, moved: Sequence[Dependency], drops: bool) -> Spec:
    def freed(needs: Sequence[Dependency]) -> tuple[Dependency, ...]:
        return tuple(n._replace(text=unpinned(n.text)) if n in moved else n for n in needs)

    inferred = [need for need in spec.inferred if not (drops and need in moved)]
    return replace(spec, imported=freed(spec.imported), inferred=freed(inferred))


def _note(need: Dependency, cause: str, drops: bool, spec: Spec) -> Remark:
    if need not in spec.inferred:
        outcome = (
            f"So {need.name} moves to the nearest version that fits; --no-loosen refuses instead."
        )
    else:
        outcome = f"So {need.text} is {'left out' if drops else 'not kept to'}."
    return Remark("least-move", "note", f"{cause} {outcome}")
