"""The versions that a lock keeps to wherever they fit."""

from tfenv.engines.uv import Uv
from tfenv.lock.by_age import has_dates
from tfenv.lock.lockfile import Section
from tfenv.matrix.load import tested_versions
from tfenv.solve.plan import Plan


def preferred_versions(plan: Plan, previous: Section | None, uv: Uv) -> dict[str, str]:
    """The earlier lock's, and unless a date decides, those that passed with this release."""
    is_dated = plan.request.spec.as_of or (plan.age and has_dates(uv))
    tested = {} if is_dated else tested_versions(plan.target.matrix, plan.candidate.release.line)
    preferred = {**_locked_versions(previous), **tested, **kept_versions(plan, previous)}
    return {name: at for name, at in preferred.items() if name not in plan.request.upgrading}


def kept_versions(plan: Plan, previous: Section | None) -> dict[str, str]:
    """The earlier lock's, if it was for the same release."""
    is_same = previous and previous.tensorflow == str(plan.candidate.release.version)
    return _locked_versions(previous) if is_same else {}


def _locked_versions(section: Section | None) -> dict[str, str]:
    packages = section.pip if section else ()
    return {p.name: p.version for p in packages if not (p.generated or p.location)}
