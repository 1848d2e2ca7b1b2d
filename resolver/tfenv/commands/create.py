"""tfenv create: lock, build in a folder of its own, verify, and only then switch to it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from tfenv.base.errors import BadInput, Hint, NoSolution
from tfenv.base.progress import SILENT, Progress
from tfenv.base.values import VERIFY_TIMEOUT
from tfenv.commands.build_search import BuildSearch
from tfenv.commands.context import Context
from tfenv.commands.edits import EditGuard, keeping_edits
from tfenv.commands.hand_changes import changed_by_hand
from tfenv.commands.lock import lock_if_needed, require_a_machine, require_current
from tfenv.commands.trial import Trial
from tfenv.commands.trial_search import TrialSearch
from tfenv.commands.verify import check_timeout, verify_prefix
from tfenv.engines.choice import Engines
from tfenv.install.build import Builder
from tfenv.install.installer import Installer
from tfenv.install.kernel import Kernel, register_kernel
from tfenv.install.local_changes import LocalChanges
from tfenv.install.store import Store
from tfenv.lock.bundle import Bundle, open_bundle
from tfenv.lock.folder import fingerprint
from tfenv.lock.locked import Locked
from tfenv.lock.lockfile import Section
from tfenv.lock.suitability import objections
from tfenv.machine.host import host_platform
from tfenv.prefix.prefix import Prefix
from tfenv.request.options import Options
from tfenv.request.project import LOCK_FILE, SPEC_FILE, Project, check_name
from tfenv.verify.project_check import ProjectCheck
from tfenv.verify.report import Report, earlier_report


@dataclass(frozen=True, slots=True, kw_only=True)
class Created:
    """``switched`` is False where a failing build was not put in place of one that passed.

    ``changes`` were made by hand, and are still there. ``left_behind`` are in the replaced build.
    ``project_check`` tells whether the build has the names that the code under --from uses.
    ``trial`` tells how the command of --try ran.
    """

    locked: Locked
    prefix: Path
    built: bool
    engine: str | None
    switched: bool
    report: Report | None
    kernel: Kernel | None = None
    changes: LocalChanges | None = None
    left_behind: LocalChanges | None = None
    project_check: ProjectCheck | None = None
    trial: Trial | None = None

    @property
    def section(self) -> Section:
        return self.locked.section()

    @property
    def ok(self) -> bool:
        if self.trial and not self.trial.kept.passed:
            return False
        return (self.report is None or self.report.ok) and not (self.kernel and self.kernel.fault)

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "name": self.locked.request.name,
            "prefix": str(self.prefix),
            "python": str(Prefix(self.prefix).python),
            "built": self.built,
            "engine": self.engine,
            "switched": self.switched,
            "plan": self.locked.plan_json(),
            "verify": self.report.to_json() if self.report else None,
            "kernel": self.kernel._asdict() if self.kernel else None,
            "changed_by_hand": self.changes.to_json() if self.changes else None,
            "left_behind": self.left_behind.to_json() if self.left_behind else None,
            "project_check": self.project_check.to_json() if self.project_check else None,
            "try": self.trial.to_json() if self.trial else None,
        }


def create_environment(
    options: Options | None = None,
    root: Path | str = ".",
    *,
    prefix: Path | str | None = None,
    conda_name: str | None = None,
    bundle: Path | str | None = None,
    kernel: bool = False,
    locked: bool = False,
    any_machine: bool = False,
    verify: bool = True,
    require_gpu: bool = False,
    rebuild: bool = False,
    overwrite: bool = False,
    timeout: float = VERIFY_TIMEOUT,
    progress: Progress = SILENT,
    try_command: str | None = None,
    try_output: IO[bytes] | None = None,
) -> Created:
    """Lock if needed, install and verify. If anything fails, what was there before remains.

    ``try_command`` is a line for the shell, as for --try, and ``try_output`` gets what it prints.
    """
    check_timeout(timeout)
    if try_command is not None and not try_command.strip():
        raise BadInput("bad-flag", '--try needs a command, as in --try "python demo.py".')
    if require_gpu and not verify:
        raise BadInput("bad-flag", "--require-gpu needs the check that --no-verify leaves out.")
    if prefix is not None and conda_name is not None:
        raise BadInput("bad-flag", "Give --prefix or --conda-name, not both.")
    context = Context(options, root, progress)

    def attempt(opened: Bundle | None, guard: EditGuard) -> Created:
        may_resolve = not (locked or opened)
        _check_request(context, kernel, may_resolve)
        sources = context.sources(context.request.spec)
        engines = context.engines(opened.sources(sources) if opened else sources)
        store = Store(context.project, context.request.name)
        store.pointer.require_free_link()
        current = _suitable_lock(context, engines, may_resolve, overwrite, any_machine)
        with store.exclusively(progress):
            guard.check()
            chosen = _chosen_prefix(store, engines, prefix, conda_name)

            def installer_for(each: Locked) -> Installer:
                return Installer(store, Builder(each, engines, opened, progress), chosen, progress)

            def lock_again() -> Locked:
                return _suitable_lock(context, engines, may_resolve, overwrite, any_machine)

            search = BuildSearch(
                context, installer_for, lock_again if may_resolve else None, engines.uv
            )
            trials = TrialSearch(context, search, try_command, try_output)
            with trials.best_build(current, rebuild, checks=verify) as (found, trial):
                current, installer, build, project_check = found
                if locked and installer.changes:
                    raise changed_by_hand(installer.changes, context.request)
                report = _verified(build, context, timeout, installer.changes) if verify else None
                has_failed = report is not None and report.verdict == "failed"
                switches = not (has_failed and installer.would_lose_a_working_build(build))
                if switches:
                    guard.check()
                    current.save(progress)
                path = installer.switch(build) if switches else build.path
        has_conda = installer.has_built and not current.section().venv
        return Created(
            locked=current,
            prefix=path,
            built=installer.has_built,
            engine=engines.installer.name if has_conda else None,
            switched=switches,
            report=replace(report, gpu_required=require_gpu) if report else None,
            kernel=_kernel(context, path, report, timeout) if kernel and switches else None,
            changes=installer.changes,
            left_behind=installer.left_behind,
            project_check=project_check,
            trial=trial,
        )

    with _using_bundle(context, bundle) as opened:
        return keeping_edits(context, partial(attempt, opened))


@contextmanager
def _using_bundle(context: Context, path: Path | str | None) -> Iterator[Bundle | None]:
    """The bundle gives the name, and the committed files where the project has none."""
    if path is None:
        yield None
        return
    with open_bundle(Path(path).absolute()) as bundle:
        context.options = replace(context.options, name=context.options.name or bundle.name)
        if not fingerprint(context.folder).keys() & {SPEC_FILE, LOCK_FILE}:
            context.folder = Project(bundle.folder).folder(bundle.name)
        yield bundle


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


def _suitable_lock(
    context: Context, engines: Engines, may_resolve: bool, overwrite: bool, any_machine: bool
) -> Locked:
    locked = (
        lock_if_needed(context, engines, overwrite) if may_resolve else require_current(context)
    )
    request, options, section = locked.request, context.options, locked.section()
    if section.platform is not host_platform().subdir:
        raise BadInput("malformed-file", f"{LOCK_FILE} has lost its section for this platform.")
    if not (any_machine or options.describes_machines):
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
