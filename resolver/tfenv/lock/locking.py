"""Locking a plan: exact packages for each platform, and the files that hold them."""

from tfenv.base.progress import Progress
from tfenv.engines.choice import Engines
from tfenv.lock.candidates import confirm_candidates
from tfenv.lock.changes import changes_between
from tfenv.lock.environment_yml import environment_file_names
from tfenv.lock.folder import changed_files, own_files, refuse_foreign_files
from tfenv.lock.generated_wheels import by_file_name
from tfenv.lock.locked import Locked, text_files
from tfenv.lock.lockfile import Lock, render_lock
from tfenv.lock.resolve_section import Resolver
from tfenv.request.project import LOCK_FILE
from tfenv.request.specfile import request_digest
from tfenv.solve.plan import Plan


def lock_plan(
    plan: Plan,
    previous: Lock | None,
    kept: Lock | None,
    engines: Engines,
    overwrite: bool,
    progress: Progress,
    has_same_machines: bool = False,
) -> Locked:
    """Resolves the plan to replace ``previous``, with the versions of ``kept`` where they fit."""
    plan = confirm_candidates(plan, engines, progress)
    request, plans = plan.request, {each.target.platform: each for each in plan.platforms}
    # The platform that had environment.yml keeps it.
    order = dict.fromkeys([*(previous.sections if previous else ()), *plans])
    names = environment_file_names([platform for platform in order if platform in plans])
    if not overwrite:
        refuse_foreign_files(request.folder, [*names.values(), LOCK_FILE])
    sections, wheels = {}, {}
    for platform in names:
        progress.step(f"Chose {plans[platform].headline}")
        earlier = kept.sections.get(platform) if kept else None
        resolver = Resolver(plans[platform], earlier, engines, progress, has_same_machines)
        sections[platform], generated = resolver.resolve()
        wheels.update(by_file_name(generated))
    digest = request_digest(request)
    lock = Lock(matrix=request.matrix.version, request_digest=digest, sections=sections)
    files = {**wheels, **text_files(lock, request, request.folder)}
    files[LOCK_FILE] = render_lock(lock).encode()
    changed = changed_files(request.folder, files)
    if not overwrite:
        refuse_foreign_files(request.folder, changed)
    return Locked(
        request=request,
        lock=lock,
        plan=plan,
        wheels=wheels,
        changed=changed,
        obsolete=[name for name in own_files(request.folder, previous) if name not in files],
        moves=changes_between(previous, lock) if previous else [],
    )
