"""Whether a lock that was made elsewhere suits this machine."""

import re
from collections.abc import Iterator

from packaging.utils import parse_wheel_filename
from packaging.version import Version

from tfenv.base.requirements import Dependency, package_name
from tfenv.engines.wheel_target import WheelTarget
from tfenv.lock.lockfile import Section
from tfenv.machine.model import Machine
from tfenv.matrix.model import Matrix
from tfenv.request.spec import Spec
from tfenv.solve.candidates import candidates_of
from tfenv.solve.model import Candidate, ResolverFacts
from tfenv.solve.ranking import target_for
from tfenv.solve.rules import GPU_RULES, apply_rules


def objections(section: Section, spec: Spec, machine: Machine, matrix: Matrix) -> list[str]:
    """Why the locked packages would not serve this machine. One without a GPU takes any lock."""
    found: list[str] = []
    if "glibc" not in spec.ignore_rules:
        found += _glibc_objections(section, machine)
    if "avx" not in spec.ignore_rules:
        found += _processor_objections(section, machine)
    if (machine.gpus or machine.problems) and not spec.cpu:
        found += _gpu_objections(section, spec, machine, matrix)
    return found


def _gpu_objections(section: Section, spec: Spec, machine: Machine, matrix: Matrix) -> list[str]:
    if section.accelerator == "cpu":
        return ["It is for machines without a GPU, and this one has one."]
    if machine.problems or not all(gpu.capability for gpu in machine.used_gpus):
        return [f"{problem.message} {problem.remedy}" for problem in machine.problems]
    # A framework that only a dependency asked for has chosen the libraries all the same.
    frameworks = {row.package for row in matrix.frameworks} - {need.name for need in spec.needs}
    pins = [f"{p.name}=={p.version}" for p in section.pip if p.name in frameworks]
    facts = ResolverFacts(implied=tuple(Dependency(pin, "the lock") for pin in pins))
    target = target_for(matrix, spec, (machine,))._replace(facts=facts)
    release = matrix.releases.get(Version(section.tensorflow))
    for candidate in candidates_of(release, target) if release else ():
        if _is_locked(candidate, section, matrix):
            rejections = [r for r in apply_rules(candidate, target) if r.level == "reject"]
            return [r.message for r in rejections if r.code in (*GPU_RULES, "avx")]
    return []


def _is_locked(candidate: Candidate, section: Section, matrix: Matrix) -> bool:
    if not candidate.cuda or candidate.build.source != section.source:
        return False
    pairs = (section.cuda, candidate.cuda.cuda), (section.cudnn, candidate.cuda.cudnn)
    if not all(f"{locked}.".startswith(f"{own}.") for locked, own in pairs):
        return False
    # Some sets differ only in their ptxas.
    compilers = [lib for lib in matrix.libraries.values() if lib.ptxas and not lib.cuda]
    names = {package_name(pin) for library in compilers for pin in library.pip}
    own = {package_name(pin) for library in candidate.libraries for pin in library.pip}
    return names & own == names.intersection(map(package_name, section.pip_requirements))


def _processor_objections(section: Section, machine: Machine) -> Iterator[str]:
    levels = (p.version for p in section.conda if p.name == "_x86_64-microarch-level")
    needed = int(next(levels, "1"))
    if machine.cpu_level and machine.cpu_level < needed:
        has = f"this one is x86-64-v{machine.cpu_level}"
        yield f"Its conda packages need an x86-64-v{needed} processor, and {has}."


def _glibc_objections(section: Section, machine: Machine) -> Iterator[str]:
    if not machine.glibc:
        return
    ranks = WheelTarget(section.platform, section.python, machine.glibc).tag_ranks()
    wheels = (package.file for package in section.pip if package.file.endswith(".whl"))
    too_new = [file for file in wheels if not parse_wheel_filename(file)[3] & ranks.keys()]
    for package in section.conda:
        floors = re.findall(r"__glibc >=(\d+\.\d+)", " ".join(package.depends))
        too_new += [package.file] if any(Version(floor) > machine.glibc for floor in floors) else []
    if too_new:
        yield f"{too_new[0]} needs a newer glibc than this machine's {machine.glibc}."
