"""Locking: resolving a plan, and preparing the files to commit."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tfenv.cluster.slurm import gpu_partitions
from tfenv.engines.choice import Engines
from tfenv.engines.wheel_target import WheelTarget
from tfenv.envfiles import folder as envfolder
from tfenv.envfiles.environment_yml import environment_file_names, render_environment
from tfenv.envfiles.lockfile import Lock, Section, render_lock
from tfenv.envfiles.wheels import by_file_name
from tfenv.errors import BadInput, Hint, TfenvError
from tfenv.lock.changes import Change, changes_between
from tfenv.lock.resolve import Resolver
from tfenv.machine.host import host_platform
from tfenv.operations.planning import existing_lock, inputs_at, known_from_lock
from tfenv.operations.settling import settled_plan
from tfenv.progress import SILENT, Progress
from tfenv.request.gather import Inputs
from tfenv.request.options import Options
from tfenv.request.project import LOCK_FILE, WISH_FILE
from tfenv.request.wish import Request, Wish
from tfenv.request.wishfile import render_wish_file, wish_digest
from tfenv.requirements import is_folder, place_of
from tfenv.solve.plan import Plan
from tfenv.solve.ranking import USUAL_GLIBC
from tfenv.sources.network import file_sha256
from tfenv.values import Platform, either, parse_platform


@dataclass(frozen=True, slots=True, kw_only=True)
class Locked:
    """A current lock. ``plan`` is None where it was already so, and nothing was resolved."""

    request: Request
    folder: Path
    lock: Lock
    plan: Plan | None
    wheels: dict[str, bytes]
    changed: dict[str, bytes]
    obsolete: list[str] = field(default_factory=list)
    moves: list[Change] = field(default_factory=list)

    def section(self, platform: str | None = None) -> Section:
        """That of --platform, or else this machine's, or else the first."""
        sections = self.lock.sections
        if platform is None:
            return sections.get(host_platform().subdir) or next(iter(sections.values()))
        try:
            return sections[parse_platform(platform).subdir]
        except (KeyError, ValueError):
            message = f"The lock is for {', '.join(map(str, sections))}, not for that --platform."
            raise BadInput("other-platform", message) from None

    def wheel_target(self, section: Section) -> WheelTarget:
        machines = [m for m in self.request.machines if m.platform.subdir is section.platform]
        glibc = min((m.glibc or USUAL_GLIBC for m in machines), default=USUAL_GLIBC)
        has_glibc = section.platform.has_glibc
        return WheelTarget(section.platform, section.exact_python, glibc if has_glibc else None)

    def plan_json(self, section: Section) -> dict[str, Any]:
        plans = self.plan.platforms if self.plan else ()
        fresh = [plan.to_json() for plan in plans if plan.situation.platform is section.platform]
        exact = {"cuda": section.cuda, "cudnn": section.cudnn}
        return {**fresh[0], **exact} if fresh else section.plan_json()

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": True,
            "name": self.request.name,
            "folder": str(self.folder),
            "platforms": [str(platform) for platform in self.lock.sections],
            "written": sorted(self.changed),
            "changes": [change._asdict() for change in self.moves],
            "plan": self.plan_json(self.section()),
        }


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
    options = options or Options()
    inputs = inputs_at(root, options, progress)
    if check:
        return require_current(options, inputs, every_file=True)
    require_a_machine(options, inputs, "lock")
    engines = engines_for(options, inputs, progress, inputs.request(options).wish)
    locked = prepare_lock(options, inputs, engines, progress, upgrade=upgrade, overwrite=overwrite)
    save(locked, progress)
    return locked


def require_a_machine(options: Options, inputs: Inputs, verb: str) -> None:
    """On a cluster's login node, the CPU build is hardly what is wanted."""
    request, saved = inputs.request(options), inputs.saved(inputs.project.choose(options.name))
    is_given = options.describes_machines or options.machines or options.add_machines
    if is_given or (saved and saved.machines) or request.wish.cpu or inputs.local.gpus:
        return
    if partitions := gpu_partitions():
        nodes = replace(options, on=[f"slurm:{name}" for name in partitions[:8]])
        message = (
            f"This machine has no GPU, and its cluster has them in {either(partitions, 'and')}."
        )
        hints = [
            Hint("Build for those nodes", nodes.command(verb)),
            Hint("Build for the CPU", replace(options, cpu=True).command(verb)),
        ]
        raise BadInput("login-node", message, hints)


def engines_for(
    options: Options, inputs: Inputs, progress: Progress, wish: Wish | None = None
) -> Engines:
    sources = inputs.sources(options, wish)
    for remark in sources.remarks:
        progress.remark(remark)
    return Engines(options.engine, sources, progress)


def prepare_lock(
    options: Options,
    inputs: Inputs,
    engines: Engines,
    progress: Progress,
    *,
    upgrade: bool,
    overwrite: bool,
) -> Locked:
    """Resolves only where the lock is missing or out of date. Writes nothing."""
    request = inputs.request(options)
    folder = inputs.project.folder(request.name)
    previous = existing_lock(inputs, request.name, replacing=upgrade and overwrite)
    if previous and not upgrade and not _why_stale(previous, request, inputs):
        return _from_current(previous, request, inputs, overwrite)
    kept = None if upgrade or _moves_in_time(request, inputs) else previous
    plan = settled_plan(options, inputs, known_from_lock(kept, options), engines, progress)
    # The platform that had environment.yml keeps it.
    order = [
        *(previous.sections if previous else ()),
        *(p.situation.platform for p in plan.platforms),
    ]
    plans = sorted(plan.platforms, key=lambda each: order.index(each.situation.platform))
    names = environment_file_names([each.situation.platform for each in plans])
    if not overwrite:
        envfolder.refuse_foreign_files(folder, [*names.values(), LOCK_FILE])
    sections: dict[Platform, Section] = {}
    wheels: dict[str, bytes] = {}
    for each in plans:
        progress.step(f"Chose {each.headline}")
        earlier = kept.sections.get(each.situation.platform) if kept else None
        section, generated = Resolver(
            each, earlier, engines, inputs.project.root, progress
        ).resolve()
        sections[section.platform] = section
        wheels |= by_file_name(generated)
    lock = Lock(matrix=inputs.matrix.version, wish=wish_digest(request), sections=sections)
    files = {**wheels, **_text_files(lock, request, inputs), LOCK_FILE: render_lock(lock).encode()}
    changed = envfolder.changed_files(folder, files)
    if not overwrite:
        envfolder.refuse_foreign_files(folder, changed)
    return Locked(
        request=request,
        folder=folder,
        lock=lock,
        plan=plan,
        wheels=wheels,
        changed=changed,
        obsolete=[name for name in envfolder.own_files(folder, previous) if name not in files],
        moves=changes_between(previous, lock) if previous else [],
    )


def require_current(options: Options, inputs: Inputs, every_file: bool = False) -> Locked:
    request = inputs.request(options)
    lock = existing_lock(inputs, request.name)
    reason = _why_stale(lock, request, inputs) if lock else f"there is no {LOCK_FILE}"
    if lock and not reason:
        locked = _from_current(lock, request, inputs, overwrite=every_file)
        if not (every_file and locked.changed):
            return locked
        reason = f"{', '.join(locked.changed)} would change"
    message = f"The files in envs/{request.name} are not current: {reason}."
    raise TfenvError("lock-outdated", message, [Hint("Update them", options.command("lock"))])


def save(locked: Locked, progress: Progress) -> None:
    envfolder.write_files(locked.folder, locked.changed, locked.obsolete)
    if locked.changed and (ignored := envfolder.ignored_by_git(locked.folder, [*locked.changed])):
        progress.remark(
            f"git ignores {', '.join(ignored)} in envs/{locked.request.name}, which others need "
            "to rebuild this environment. Commit with `git add --force`."
        )


def _moves_in_time(request: Request, inputs: Inputs) -> bool:
    saved = inputs.saved(request.name)
    return bool(saved and saved.wish.as_of != request.wish.as_of)


def _why_stale(lock: Lock, request: Request, inputs: Inputs) -> str | None:
    if lock.wish != wish_digest(request):
        return f"the wish or the machines have changed since {LOCK_FILE} was written"
    for name, digest in envfolder.generated_wheels(lock).items():
        if not envfolder.has_wheel(inputs.project.folder(request.name) / name, digest):
            return f"{name} is missing or has changed"
    if any({*s.editable} - {n.text for n in request.wish.needs} for s in lock.sections.values()):
        return f"{LOCK_FILE} installs a folder that {WISH_FILE} does not name"
    for package in (package for section in lock.sections.values() for package in section.pip):
        if package.location and not _is_named(package.location, request.wish):
            return f"{LOCK_FILE} takes {package.name} from a place that {WISH_FILE} does not name"
        path = inputs.project.root / (package.location or "")
        if package.location and path.is_file() and file_sha256(path) != package.sha256:
            return f"{package.location} has changed"
    return None


def _is_named(location: str, wish: Wish) -> bool:
    places = [place for need in wish.needs if (place := place_of(need.text))]
    # A package from an address may itself require others by address.
    has_addresses = "://" in location and any(not is_folder(place) for place in places)
    return (
        has_addresses
        or location == wish.wheel
        or location in (p.removeprefix("./") for p in places)
    )


def _from_current(lock: Lock, request: Request, inputs: Inputs, overwrite: bool) -> Locked:
    """An edited environment.yml is left alone, as long as the lock does not change."""
    folder = inputs.project.folder(request.name)
    changed = envfolder.changed_files(folder, _text_files(lock, request, inputs))
    return Locked(
        request=request,
        folder=folder,
        lock=lock,
        plan=None,
        wheels={name: (folder / name).read_bytes() for name in envfolder.generated_wheels(lock)},
        changed={
            name: content
            for name, content in changed.items()
            if overwrite or not envfolder.is_foreign(folder / name)
        },
    )


def _text_files(lock: Lock, request: Request, inputs: Inputs) -> dict[str, bytes]:
    files = {
        name: render_environment(request, lock.sections[platform], name).encode()
        for platform, name in environment_file_names(list(lock.sections)).items()
    }
    path = inputs.project.folder(request.name) / WISH_FILE
    if (wish := render_wish_file(request, path, inputs.matrix)) is not None:
        files[WISH_FILE] = wish.encode()
    return files
