"""Notes that do not affect the choice: what was assumed, and what would get a newer release."""

from collections.abc import Iterator
from dataclasses import replace

from packaging.version import Version

from tfenv.machine.other_vendors import other_gpus_text
from tfenv.requirements import applies_on
from tfenv.solve.model import Judged, Remark, Situation
from tfenv.solve.ranking import choose, judge, situation_for
from tfenv.values import DriverVersion, Platform, either, shortened


def notes_for(chosen: Judged, passed_over: list[Judged], situation: Situation) -> list[Remark]:
    return [
        Remark(code, "note", message) for code, message in _notes(chosen, passed_over, situation)
    ]


def better_with_driver(situation: Situation) -> tuple[Judged, DriverVersion] | None:
    """The choice under the newest driver for these cards, and the oldest driver that gives it."""
    machines = [machine for machine in situation.machines if machine.used_gpus]
    families = {machine.platform.driver_family for machine in machines}
    if situation.accelerator != "cuda" or len(families) != 1:
        return None
    family = families.pop()
    newest = situation.matrix.newest_driver(situation.capabilities, family)
    best, _ = choose(_with_driver(situation, newest))
    if best is None:
        return None
    for driver in situation.matrix.drivers.milestones(family):
        judged = judge(best.release, _with_driver(situation, driver))
        if judged.works and judged.is_safe == best.is_safe:
            return best, driver
    return best, newest


def _with_driver(situation: Situation, driver: DriverVersion) -> Situation:
    return situation._replace(machines=tuple(replace(m, driver=driver) for m in situation.machines))


def _notes(
    chosen: Judged, passed_over: list[Judged], situation: Situation
) -> Iterator[tuple[str, str]]:
    wish, machines = situation.wish, situation.machines
    if situation.accelerator == "cpu" and not wish.cpu:
        yield "no-gpu", _why_cpu(situation)
    if assumed := list(dict.fromkeys(note for machine in machines for note in machine.assumed)):
        yield "assumed", f"Assumed: {'; '.join(assumed)}."
    if any(machine.translated for machine in machines):
        yield (
            "rosetta",
            "This Python is an x86 one under Rosetta. The environment's will be native.",
        )
    if situation.accelerator == "cuda" and passed_over and not any(j.is_safe for j in passed_over):
        yield from _newer_driver(chosen, situation)
        if situation.platform is Platform.WINDOWS:
            yield from _wsl2(chosen, situation)
    if wish.origins and (cuda := _unsafe_cuda(chosen, situation)):
        uses = f"On a GPU, TensorFlow {chosen.release.version} uses CUDA {cuda}"
        yield "old-cuda", f"{uses}, which cannot drive Ampere (RTX 30) or newer cards."
    from_conda = chosen.candidate and chosen.candidate.build.conda
    known = set() if from_conda else {limit.package for limit in chosen.release.limits}
    known |= situation.matrix.companions.keys()
    python = chosen.candidate.python if chosen.candidate else chosen.release.preferred_python
    needs = (need for need in wish.needs if applies_on(need.text, situation.platform, python))
    if unknown := list(dict.fromkeys(need.name for need in needs if need.name not in known)):
        yield (
            "unchecked",
            f"Not yet checked, until locking: {either(shortened(unknown, 6), 'and')}.",
        )


def _unsafe_cuda(chosen: Judged, situation: Situation) -> Version | None:
    versions = (build.cuda.cuda for build in chosen.release.builds if build.cuda)
    cuda = next(versions, None)
    return cuda if cuda and cuda < situation.matrix.oldest_safe_cuda else None


def _why_cpu(situation: Situation) -> str:
    others = other_gpus_text(situation.machines, situation.matrix)
    found = others or "There is no NVIDIA GPU, so this is the CPU build."
    return f"{found} To plan for another machine, add --gpu NAME, --machine FILE or --on."


def _newer_driver(chosen: Judged, situation: Situation) -> Iterator[tuple[str, str]]:
    better = better_with_driver(situation)
    if better and better[0].release.version > chosen.release.version:
        release, driver = better[0].release.version, better[1]
        yield "newer-driver", f"With driver {driver} or later you would get TensorFlow {release}."


def _wsl2(chosen: Judged, situation: Situation) -> Iterator[tuple[str, str]]:
    moved = tuple(replace(machine, platform=Platform.WSL2) for machine in situation.machines)
    better = better_with_driver(situation_for(situation.matrix, situation.wish, moved))
    if better and better[0].release.version > chosen.release.version:
        release, driver = better[0].release.version, better[1]
        has_it = all(situation.matrix.drivers.meets(m.driver, driver) for m in moved if m.driver)
        condition = "" if has_it else f", with driver {driver} or later,"
        yield "wsl2", f"Under WSL2{condition} you would get TensorFlow {release}."
