"""Lock, build in a folder of its own, verify, and only then switch to it."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from tfenv.base.errors import BadInput, Hint, NoSolution
from tfenv.base.values import VERIFY_TIMEOUT
from tfenv.commands.build_search import BuildSearch
from tfenv.commands.context import Context
from tfenv.commands.created import Created
from tfenv.commands.edits import EditGuard, keeping_edits
from tfenv.commands.hand_changes import changed_by_hand
from tfenv.commands.list import is_behind
from tfenv.commands.lock import lock_if_needed, require_a_machine, require_current
from tfenv.commands.run import leave_shortcut
from tfenv.commands.trial_search import TrialSearch
from tfenv.commands.verify import verify_prefix
from tfenv.engines.choice import Engines
from tfenv.install.build import Builder
from tfenv.install.installer import Installer
from tfenv.install.kernel import Kernel, register_kernel
from tfenv.install.local_changes import LocalChanges
from tfenv.install.store import Store
from tfenv.lock.bundle import Bundle
from tfenv.lock.folder import committed_files
from tfenv.lock.locked import Locked
from tfenv.lock.suitability import objections
from tfenv.machine.host import host_platform
from tfenv.prefix.prefix import Prefix
from tfenv.request.options import Options
from tfenv.request.project import LOCK_FILE, check_name
from tfenv.verify.report import Report, earlier_report


class Building(NamedTuple):
    """The flags of create. ``upgrade`` is that of lock.

    With ``in_place``, wheels that change nothing else go into the build in use. With
    ``is_restoring``, the context's folder holds files that replace the project's.
    """

    prefix: Path | str | None = None
    conda_name: str | None = None
    bundle: Bundle | None = None
    kernel: bool = False
    locked: bool = False
    any_machine: bool = False
    verify: bool = True
    require_gpu: bool = False
    rebuild: bool = False
    overwrite: bool = False
    timeout: float = VERIFY_TIMEOUT
    try_command: str | None = None
    try_output: IO[bytes] | None = None
    upgrade: bool = False
    in_place: bool = False
    is_restoring: bool = False

    @property
    def may_resolve(self) -> bool:
        return not (self.locked or self.bundle or self.is_restoring)


def build_environment(context: Context, flags: Building) -> Created:
    """If anything fails, what was there before remains."""
    return keeping_edits(context, partial(_attempt, context, flags))


def _attempt(context: Context, flags: Building, guard: EditGuard) -> Created:
    progress, bundle = context.progress, flags.bundle
    _check_request(context, flags.kernel, flags.may_resolve)
    sources = context.sources(context.request.spec)
    engines = context.engines(bundle.sources(sources) if bundle else sources)
    store = Store(context.project, context.request.name)
    store.pointer.require_free_link()
    lock_again = partial(_suitable_lock, context, engines, flags)
    first, earlier = lock_again(), context.read_lock() if flags.in_place else None
    grows_from = earlier.sections.get(host_platform().subdir) if earlier else None
    with store.exclusively(progress):
        guard.check()
        chosen = _chosen_prefix(store, engines, flags.prefix, flags.conda_name)

        def installer_for(each: Locked) -> Installer:
            builder = Builder(each, engines, bundle, progress)
            return Installer(store, builder, chosen, progress, grows_from)

        relock = lock_again if flags.may_resolve else None
        search = BuildSearch(context, installer_for, relock, engines.uv)
        trials = TrialSearch(context, search, flags.try_command, flags.try_output)
        with trials.best_build(first, flags.rebuild, checks=flags.verify) as (found, trial):
            locked, installer, build, project_check = found
            if flags.locked and installer.changes:
                raise changed_by_hand(installer.changes, context.request)
            report = None
            if flags.verify:
                report = _verified(build, context, flags.timeout, installer.changes)
            has_failed = report is not None and report.verdict == "failed"
            switches = not (has_failed and installer.would_lose_a_working_build(build))
            if switches:
                guard.check()
                _save(locked, store, context, flags.is_restoring)
            path = installer.switch(build) if switches else build.path
        if switches:
            store.history.note(committed_files(locked.folder))
    kernel = _kernel(context, path, report, flags.timeout) if flags.kernel and switches else None
    leave_shortcut(context, store.name)
    has_conda = installer.has_built and not locked.section().venv
    return Created(
        locked=locked,
        prefix=path,
        built=installer.has_built,
        engine=engines.installer.name if has_conda and not installer.has_added else None,
        switched=switches,
        report=replace(report, gpu_required=flags.require_gpu) if report else None,
        kernel=kernel,
        changes=installer.changes,
        left_behind=installer.left_behind,
        project_check=project_check,
        trial=trial,
    )


def _save(locked: Locked, store: Store, context: Context, is_restoring: bool) -> None:
    """First keeps the files that it replaces, if a rollback could want them."""
    current, files = store.current(), committed_files(locked.folder)
    # An earlier release of tfenv kept none.
    is_unknown = (
        store.history.is_empty() and current and not is_behind(context, store.name, current)
    )
    if (is_restoring or is_unknown) and store.history.lacks(files):
        store.history.note(files)
    locked.save(context.progress)


def _check_request(context: Context, kernel: bool, may_resolve: bool) -> None:
    """Adds what --kernel needs, and raises if the request cannot be built on this machine."""
    if may_resolve:
        require_a_machine(context, "create")
    options, request = context.options, context.request
    if kernel and all(need.name != "ipykernel" for need in request.spec.needs):
        context.options = replace(options, with_packages=[*options.with_packages, "ipykernel"])
        context.forget_request()
    if not request.machines_on(host_platform().subdir):
        planned = ", ".join(sorted({str(machine.platform.subdir) for machine in request.machines}))
        message = f"This environment is for {planned}, and this machine is {host_platform()}."
        elsewhere = Hint("Write its files, to build them there", context.options.command("lock"))
        hint = elsewhere if options.describes_machines else _add_this_machine(context.options)
        raise BadInput("other-platform", message, [hint])


def _chosen_prefix(
    store: Store, engines: Engines, path: Path | str | None, conda_name: str | None
) -> Prefix | None:
    """The folder outside the store that a flag names, or named at the last build."""
    if conda_name is not None:
        path = engines.named_prefix(check_name(conda_name))
    chosen = store.elsewhere() if path is None else Prefix(Path(os.path.expanduser(path)).resolve())
    if chosen:
        store.require_usable(chosen, is_named=path is not None)
    return chosen


def _suitable_lock(context: Context, engines: Engines, flags: Building) -> Locked:
    if flags.may_resolve:
        locked = lock_if_needed(context, engines, flags.overwrite, flags.upgrade)
    else:
        locked = require_current(context)
    if flags.is_restoring:
        wanted, there = committed_files(context.folder), committed_files(locked.folder)
        changed = {name: content for name, content in wanted.items() if there.get(name) != content}
        locked = replace(locked, changed=changed, obsolete=sorted(there.keys() - wanted.keys()))
    request, options, section = locked.request, context.options, locked.section()
    if section.platform is not host_platform().subdir:
        raise BadInput("malformed-file", f"{LOCK_FILE} has lost its section for this platform.")
    if not (flags.any_machine or options.describes_machines):
        machine, wheel = context.machines.local.ignoring(request.ignored_gpus), request.spec.wheel
        reads_wheel = wheel and machine.gpus and (context.project.root / wheel).is_file()
        matrix = context.matrix_for(request.spec) if reads_wheel else context.matrix
        if reasons := " ".join(objections(section, request.spec, machine, matrix)):
            message = f"The lock of {request.name} does not suit this machine. {reasons}"
            command = f"{options.command('create')} --any-machine"
            anyway = Hint("Install it as it is, for other machines", command)
            raise NoSolution("lock-unsuitable", message, [_add_this_machine(options), anyway])
    for warning in section.warnings:
        if warning["level"] != "note":
            context.progress.remark(f"Warning ({warning['code']}): {warning['message']}")
    return locked


def _add_this_machine(options: Options) -> Hint:
    added = replace(options, add_machines=[*options.add_machines, "local"])
    return Hint("Add this machine to the environment's machines", added.command("create"))


def _verified(
    prefix: Prefix, context: Context, timeout: float, changes: LocalChanges | None
) -> Report:
    """The report of an earlier run that passed on this machine, or else of a new run."""
    record = None if changes else prefix.record
    here = None if context.options.on else context.machines.local.summary()
    if record and record.report and record.verdict != "failed" and record.verified_on == here:
        return earlier_report(record.report)
    return verify_prefix(prefix, context, timeout)


def _kernel(context: Context, path: Path, report: Report | None, timeout: float) -> Kernel:
    context.progress.step("Running a cell in its Jupyter kernel")
    imports = report is not None and report.verdict not in ("untested", "failed")
    return register_kernel(context.project, context.request.name, Prefix(path), imports, timeout)
