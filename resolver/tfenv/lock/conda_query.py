"""What a plan asks of conda's solver."""

import re
from collections.abc import Sequence

from tfenv.base.packages import CondaPackage
from tfenv.engines.conda import CondaEngine, CondaQuery, virtual_system
from tfenv.solve.plan import Plan
from tfenv.solve.ranking import USUAL_GLIBC

_CEILING = re.compile(r"[a-z-]+<[0-9.]+")


def conda_query(plan: Plan, specs: Sequence[str]) -> CondaQuery:
    return CondaQuery(
        specs=specs,
        channels=plan.channels,
        subdir=str(plan.target.platform),
        virtual=_virtual_packages(plan),
        # The wheels will insist on these, and knowing it now saves a second solve.
        ceilings=[text for text in plan.limits("cap") if _CEILING.fullmatch(text)],
    )


def nvcc_is_apart(plan: Plan) -> bool:
    """conda-forge's nvcc forbids an older cudatoolkit beside it, although the two work together."""
    return bool(plan.toolchain) and any(library.conda for library in plan.candidate.libraries)


def solve_with_toolchain(plan: Plan, query: CondaQuery, engine: CondaEngine) -> list[CondaPackage]:
    if not plan.toolchain or plan.candidate.build.conda:
        return engine.solve(query)
    # Compiling needs no driver.
    virtual = {name: version for name, version in query.virtual.items() if name != "__cuda"}
    libraries = [spec for library in plan.candidate.libraries for spec in library.conda]
    others = [spec for spec in query.specs if spec not in libraries]
    packages = engine.solve(query._replace(specs=others, virtual=virtual))
    if libraries:
        names = {package.name for package in packages}
        theirs = engine.solve(query._replace(specs=libraries))
        packages += [package for package in theirs if package.name not in names]
    return packages


def _virtual_packages(plan: Plan) -> dict[str, str]:
    """The planned machine as conda sees it. Nothing comes from the host."""
    target, cuda = plan.target, plan.candidate.cuda
    glibc = target.oldest_glibc and min(target.oldest_glibc, USUAL_GLIBC)
    virtual = virtual_system(target.platform, glibc, target.cpu_level)
    if cuda and "driver" in target.spec.ignore_rules:
        return {**virtual, "__cuda": str(cuda.cuda)}
    drivers = [(m.driver, m.platform.driver_family) for m in target.machines if m.driver]
    if cuda and drivers:
        supported = (target.matrix.drivers.newest_cuda(*driver) for driver in drivers)
        virtual["__cuda"] = str(min(supported))
    return virtual
