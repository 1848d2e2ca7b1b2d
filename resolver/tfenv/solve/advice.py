"""Notes that do not affect the choice: what was assumed, and what would get a newer release."""

from collections.abc import Iterator
from dataclasses import replace

from packaging.version import Version

from tfenv.base.requirements import applies_on
from tfenv.base.values import DriverVersion, Platform, either, shortened
from tfenv.machine.other_vendors import other_gpus_text
from tfenv.solve.model import Evaluation, Remark, Target
from tfenv.solve.ranking import choose, evaluate, target_for


def notes_for(chosen: Evaluation, passed_over: list[Evaluation], target: Target) -> list[Remark]:
    return [Remark(code, "note", message) for code, message in _notes(chosen, passed_over, target)]


def better_with_driver(target: Target) -> tuple[Evaluation, DriverVersion] | None:
    """The choice under the newest driver for these cards, and the oldest driver that gives it."""
    machines = [machine for machine in target.machines if machine.used_gpus]
    families = {machine.platform.driver_family for machine in machines}
    if not target.uses_cuda or len(families) != 1:
        return None
    family = families.pop()
    newest = target.matrix.newest_driver(target.capabilities, family)
    best, _ = choose(_with_driver(target, newest))
    if best is None:
        return None
    for driver in target.matrix.drivers.milestones(family):
        evaluation = evaluate(best.release, _with_driver(target, driver))
        if evaluation.works and evaluation.is_safe == best.is_safe:
            return best, driver
    return best, newest


def _with_driver(target: Target, driver: DriverVersion) -> Target:
    return target._replace(machines=tuple(replace(m, driver=driver) for m in target.machines))


def _notes(
    chosen: Evaluation, passed_over: list[Evaluation], target: Target
) -> Iterator[tuple[str, str]]:
    spec, machines = target.spec, target.machines
    if not (target.uses_gpu or spec.cpu):
        yield "no-gpu", _why_cpu(target)
    if assumed := list(dict.fromkeys(note for machine in machines for note in machine.assumed)):
        yield "assumed", f"Assumed: {'; '.join(assumed)}."
    if any(machine.translated for machine in machines):
        yield (
            "rosetta",
            "This Python is an x86 one under Rosetta. The environment's will be native.",
        )
    if target.uses_cuda and passed_over and not any(j.is_safe for j in passed_over):
        yield from _newer_driver(chosen, target)
        if target.platform is Platform.WINDOWS:
            yield from _wsl2(chosen, target)
    if spec.origins and (cuda := _unsafe_cuda(chosen, target)):
        uses = f"On a GPU, TensorFlow {chosen.release.version} uses CUDA {cuda}"
        yield "old-cuda", f"{uses}, which cannot drive Ampere (RTX 30) or newer cards."
    if unchecked := _unchecked_packages(chosen, target):
        names = either(shortened(unchecked, 6), "and")
        yield "unchecked", f"Not yet checked, until locking: {names}."


def _unchecked_packages(chosen: Evaluation, target: Target) -> list[str]:
    candidate, known = chosen.candidate, set(target.matrix.companions)
    assert candidate is not None
    if not candidate.build.conda:
        known.update(limit.package for limit in chosen.release.limits)
    needs = (n for n in target.spec.needs if applies_on(n.text, target.platform, candidate.python))
    return list(dict.fromkeys(need.name for need in needs if need.name not in known))


def _unsafe_cuda(chosen: Evaluation, target: Target) -> Version | None:
    versions = (build.cuda.cuda for build in chosen.release.builds if build.cuda)
    cuda = next(versions, None)
    return cuda if cuda and cuda < target.matrix.oldest_safe_cuda else None


def _why_cpu(target: Target) -> str:
    others = other_gpus_text(target.machines, target.matrix)
    found = others or "There is no NVIDIA GPU, so this is the CPU build."
    return f"{found} To plan for another machine, add --gpu NAME, --machine FILE or --on."


def _newer_driver(chosen: Evaluation, target: Target) -> Iterator[tuple[str, str]]:
    better = better_with_driver(target)
    if better and better[0].release.version > chosen.release.version:
        release, driver = better[0].release.version, better[1]
        yield "newer-driver", f"With driver {driver} or later you would get TensorFlow {release}."


def _wsl2(chosen: Evaluation, target: Target) -> Iterator[tuple[str, str]]:
    moved = tuple(replace(machine, platform=Platform.WSL2) for machine in target.machines)
    better = better_with_driver(target_for(target.matrix, target.spec, moved))
    if better and better[0].release.version > chosen.release.version:
        release, driver = better[0].release.version, better[1]
        has_it = all(target.matrix.drivers.meets(m.driver, driver) for m in moved if m.driver)
        condition = "" if has_it else f", with driver {driver} or later,"
        yield "wsl2", f"Under WSL2{condition} you would get TensorFlow {release}."
