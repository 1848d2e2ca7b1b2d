"""tfenv lock."""

from dataclasses import replace
from pathlib import Path

from tfenv.base.errors import BadInput, Hint, TfenvError
from tfenv.base.progress import SILENT, Progress
from tfenv.base.requirements import TENSORFLOW_PACKAGES
from tfenv.base.values import either
from tfenv.commands.context import Context
from tfenv.commands.edits import EditGuard, keeping_edits
from tfenv.commands.offers import with_offers
from tfenv.commands.plan import make_plan
from tfenv.engines.choice import Engines
from tfenv.lock.locked import Locked, reuse_lock
from tfenv.lock.locking import lock_plan
from tfenv.lock.outdated import why_outdated
from tfenv.machine.cluster.slurm import gpu_partitions
from tfenv.matrix.code_knowledge import load_code_knowledge
from tfenv.request.options import Options
from tfenv.request.project import LOCK_FILE
from tfenv.request.specfile import request_digest
from tfenv.solve.solver import Refusal


def lock_environment(
    options: Options | None = None,
    root: Path | str = ".",
    *,
    check: bool = False,
    upgrade: bool = False,
    overwrite: bool = False,
    progress: Progress = SILENT,
) -> Locked:
    """Write envs/NAME/. With ``check``, raise unless it is current, and write nothing."""
    context = Context(options, root, progress)
    if check:
        return require_current(context, every_file=True)

    if upgrade:
        _require_environment_to_upgrade(context)

    def attempt(guard: EditGuard) -> Locked:
        require_a_machine(context, "lock")
        engines = context.engines(context.sources(context.request.spec))
        locked = lock_if_needed(context, engines, overwrite, upgrade)
        guard.check()
        locked.save(progress)
        return locked

    return keeping_edits(context, attempt)


def lock_if_needed(
    context: Context, engines: Engines, overwrite: bool, upgrade: bool = False
) -> Locked:
    """Plans and resolves where the lock is missing or out of date. Writes nothing."""
    request, previous = context.request, context.read_lock(replacing=upgrade and overwrite)
    is_upgrading = upgrade or bool(request.upgrading)
    if previous and not is_upgrading and not why_outdated(previous, request, context.folder):
        return reuse_lock(previous, request, context.folder, overwrite)
    before = context.saved.spec if context.saved else request.spec
    has_new_date = before.as_of != request.spec.as_of or context.options.age is not None
    has_new_date |= context.options.as_of is not None and before.age != request.spec.age
    kept = None if upgrade or has_new_date else previous
    plan = make_plan(context, None if request.upgrading & {"tensorflow", "python"} else kept)
    saved = context.saved
    is_same = bool(kept and saved and kept.request_digest == request_digest(saved))
    is_same &= bool(saved and saved.machines == request.machines)
    try:
        return lock_plan(plan, previous, kept, engines, overwrite, context.progress, is_same)
    except Refusal as refusal:
        facts = {each.platform: each.facts for each in (*plan.targets, refusal.target)}
        raise with_offers(refusal, context, facts) from None


def _require_environment_to_upgrade(context: Context) -> None:
    """The word after --upgrade is easily taken for a package."""
    name, names = context.options.name, context.project.names()
    if name is None or name in names:
        return
    providers = load_code_knowledge(context.matrix.folder).providers.values()
    if names or any(name.lower() in packages for packages in [*providers, TENSORFLOW_PACKAGES]):
        hints = [
            Hint("To upgrade a package", f"tfenv upgrade {name}"),
            Hint("For a new environment of that name", f"tfenv lock {name}"),
        ]
        raise BadInput("unknown-environment", f"There is no environment named {name}.", hints)


def require_current(context: Context, every_file: bool = False) -> Locked:
    """The existing lock. Raises if it, or with ``every_file`` any other file, is out of date."""
    request, lock = context.request, context.read_lock()
    reason = why_outdated(lock, request, context.folder) if lock else f"there is no {LOCK_FILE}"
    if lock and not reason:
        locked = reuse_lock(lock, request, context.folder, overwrite=every_file)
        if not (every_file and locked.changed):
            return locked
        reason = f"{', '.join(locked.changed)} would change"
    message = f"The files in envs/{request.name} are not current: {reason}."
    hint = Hint("Update them", context.options.command("lock"))
    raise TfenvError("lock-outdated", message, [hint])


def require_a_machine(context: Context, verb: str) -> None:
    """Raises on a cluster's login node, where the CPU build is hardly what is wanted."""
    options, saved = context.options, context.saved
    is_given = options.describes_machines or options.machines or options.add_machines
    is_chosen = context.request.spec.cpu or is_given or (saved and saved.machines)
    if is_chosen or context.machines.local.gpus or not (partitions := gpu_partitions()):
        return
    nodes = replace(options, on=[f"slurm:{name}" for name in partitions[:8]])
    message = f"This machine has no GPU, and its cluster has them in {either(partitions, 'and')}."
    hints = [
        Hint("Build for those nodes", nodes.command(verb)),
        Hint("Build for the CPU", replace(options, cpu=True).command(verb)),
    ]
    raise BadInput("login-node", message, hints)
