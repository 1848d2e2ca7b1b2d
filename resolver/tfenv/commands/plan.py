"""tfenv plan. It opens no socket and writes no file."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.version import Version

from tfenv.base.errors import NoSolution
from tfenv.base.progress import SILENT, Progress
from tfenv.base.values import Platform, line_of
from tfenv.commands.context import Context
from tfenv.machine.driver import ask_driver
from tfenv.machine.host import host_platform
from tfenv.matrix.load import shipped_matrix
from tfenv.request.options import Options
from tfenv.request.project import DEFAULT_NAME, Project
from tfenv.solve.model import ResolverFacts
from tfenv.solve.plan import Plan
from tfenv.solve.solver import solve

if TYPE_CHECKING:
    from tfenv.lock.lockfile import Lock


def plan_environment(options: Options | None = None, root: Path | str = ".") -> Plan:
    """Choose what to install for the project in ``root``."""
    context = preview_context(options or Options(), root, SILENT)
    return make_plan(context, context.read_lock())


def preview_context(options: Options, root: Path | str, progress: Progress) -> Context:
    """Where NAME is needed and not given, a new environment is previewed."""
    project = Project(Path(root))
    if options.name is None and project.needs_a_name():
        options = replace(options, name=DEFAULT_NAME)
        others = f"`tfenv plan NAME` previews one of these: {', '.join(project.names())}."
        progress.remark(f"This previews a new environment. {others}")
    # Where the plan is sure to be for this machine, the matrix loads while the driver answers.
    is_local = not (options.describes_machines or project.names() or host_platform().is_mac)
    return Context(options, root, progress, ask_driver(shipped_matrix) if is_local else None)


def make_plan(context: Context, lock: "Lock | None") -> Plan:
    """Solves the request, keeping to the lock. A refusal comes with commands that would work."""
    request, facts = context.request, _facts_from(lock, context.options)
    if request.import_report and request.import_report.last_line:
        facts = _without_later_releases(facts, request.import_report.last_line)
    if request.spec.venv:
        from tfenv.engines.uv import Uv

        here, pythons = host_platform().subdir, Uv(context.sources()).installed_pythons()
        facts[here] = facts.get(here, ResolverFacts())._replace(installed=tuple(sorted(pythons)))
    try:
        return solve(context.matrix_for(request.spec), request, facts)
    except NoSolution as error:
        from tfenv.commands.offers import with_offers

        raise with_offers(error, context, facts) from None


def _facts_from(lock: "Lock | None", options: Options) -> dict[Platform, ResolverFacts]:
    """What the lock chose. A flag that names a version lets go of the locked one."""
    keeps_release = options.tf is None and not options.as_of
    keeps_python = options.tf is None and options.python is None
    return {
        platform: ResolverFacts(
            release=Version(section.tensorflow)
            if keeps_release and not section.tf1_layer
            else None,
            python=Version(section.python) if keeps_python else None,
            conda_build=next((p.build for p in section.conda if p.name == "tensorflow"), None),
        )
        for platform, section in (lock.sections.items() if lock else ())
    }


def _without_later_releases(
    facts: dict[Platform, ResolverFacts], last_line: Version
) -> dict[Platform, ResolverFacts]:
    """For a project that imports keras itself, --keras names a release too."""
    return {
        platform: each
        for platform, each in facts.items()
        if not each.release or line_of(each.release) <= last_line
    }
