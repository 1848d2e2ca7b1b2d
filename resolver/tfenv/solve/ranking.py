"""Evaluating releases, and choosing among them."""

from collections.abc import Iterator
from dataclasses import replace

from packaging.version import Version

from tfenv.base.errors import BadInput, NoSolution
from tfenv.machine.model import Machine
from tfenv.matrix.model import Matrix, Release
from tfenv.request.spec import Spec
from tfenv.solve.candidates import candidates_of, why_no_candidate
from tfenv.solve.model import Candidate, Evaluation, Target
from tfenv.solve.rules import apply_rules, check_ignored_rules

# Taken for a Linux machine whose glibc nobody stated. Every supported distribution has it.
USUAL_GLIBC = Version("2.28")


def target_for(matrix: Matrix, spec: Spec, machines: tuple[Machine, ...]) -> Target:
    """The machines must all install the same platform's packages."""
    check_ignored_rules(spec)
    platform = machines[0].platform.subdir
    accelerator = "cpu"
    if not spec.cpu:
        for machine in machines:
            _require_usable_gpus(machine)
        if device := matrix.plugin_device(platform):
            accelerator = device.accelerator
        elif any(machine.used_gpus for machine in machines):
            accelerator = "cuda"
    stated = tuple(_with_assumptions(machine, matrix) for machine in machines)
    return Target(matrix, spec, stated, platform, accelerator)


def evaluate(release: Release, target: Target) -> Evaluation:
    """The release's best candidate. Equals keep the matrix's order, which has PyPI first."""
    best = None
    if target.tf1 and release.version == target.tf1.release.version:
        release = target.tf1.release
    for candidate in candidates_of(release, target):
        if best and _channel_is_missing(candidate, target.spec):
            continue
        evaluation = Evaluation(release, candidate, apply_rules(candidate, target))
        # Where nothing works, the first build speaks for the release: it is the one expected.
        is_first_build = not best or (best.candidate or candidate).build is candidate.build
        may_speak = evaluation.works or is_first_build
        if best is None or (may_speak and _faults(evaluation) < _faults(best)):
            best = evaluation
        if not any(_faults(best)):
            break
    return best or Evaluation(release, None, (why_no_candidate(release, target),))


def in_order_of_choice(target: Target) -> list[Release]:
    """The newest first, or else the nearest to the preferred line, within its major version."""
    releases = list(target.matrix.releases.values())[::-1]
    if not target.spec.preferred_tensorflow:
        return releases
    preferred = Version(target.spec.preferred_tensorflow)
    lines = sorted({preferred, *(release.line for release in releases)})
    steps = {line: index - lines.index(preferred) for index, line in enumerate(lines)}

    def distance(release: Release) -> tuple[bool, int, int]:
        return release.line.major != preferred.major, abs(steps[release.line]), steps[release.line]

    return sorted(releases, key=distance)


def evaluate_allowed(target: Target) -> Iterator[Evaluation]:
    """Every release that the request allows, in the order of choice."""
    for release in in_order_of_choice(target):
        if target.spec.allows_release(release.version):
            yield evaluate(release, target)


def choose(target: Target) -> tuple[Evaluation | None, list[Evaluation]]:
    """The first release with no risk, else the first that works; and those passed over."""
    seen: list[Evaluation] = []
    for evaluation in evaluate_allowed(target):
        if evaluation.is_safe:
            return evaluation, seen
        seen.append(evaluation)
    for index, evaluation in enumerate(seen):
        if evaluation.works:
            return evaluation, seen[:index]
    return None, seen


def nearest_miss(rejected: list[Evaluation]) -> Evaluation:
    """The rejected release that says most about what to change."""
    return min(rejected, key=lambda j: (j.candidate is None, len({r.code for r in j.at("reject")})))


def _channel_is_missing(candidate: Candidate, spec: Spec) -> bool:
    """A short cut past builds that the channel rule is sure to reject."""
    origin = candidate.build.conda
    may_pass = spec.source == "conda" or "channel" in spec.ignore_rules
    return origin is not None and origin.channel not in spec.channels and not may_pass


def _faults(evaluation: Evaluation) -> tuple[int, bool, int]:
    return len(evaluation.at("reject")), bool(evaluation.at("risk")), len(evaluation.at("ignored"))


def _require_usable_gpus(machine: Machine) -> None:
    for problem in machine.problems:
        raise NoSolution(problem.code, problem.message, [problem.remedy] if problem.remedy else [])
    for gpu in machine.used_gpus:
        if not gpu.capability:
            message = f"The compute capability of {gpu.name} is not known."
            raise BadInput("unknown-gpu", message, ["Give it, as in --gpu 8.6."])


def _with_assumptions(machine: Machine, matrix: Matrix) -> Machine:
    capabilities = [gpu.capability for gpu in machine.used_gpus if gpu.capability]
    if capabilities and not machine.driver and not machine.problems:
        driver = matrix.newest_driver(capabilities, machine.platform.driver_family)
        assumed = (*machine.assumed, f"driver {driver}, the newest for the card")
        machine = replace(machine, driver=driver, assumed=assumed)
    if machine.platform.has_glibc and not machine.glibc:
        assumed = (*machine.assumed, f"glibc {USUAL_GLIBC}")
        machine = replace(machine, glibc=USUAL_GLIBC, assumed=assumed)
    return machine
