"""A current lock, with the files that are to be committed."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tfenv.base.errors import BadInput
from tfenv.base.progress import Progress
from tfenv.base.values import parse_platform
from tfenv.engines.wheel_target import WheelTarget
from tfenv.lock.changes import VersionChange
from tfenv.lock.environment_yml import environment_file_names, render_environment
from tfenv.lock.folder import (
    changed_files,
    generated_wheels,
    ignored_by_git,
    is_foreign,
    write_files,
)
from tfenv.lock.lockfile import Lock, Section
from tfenv.machine.host import host_platform
from tfenv.request.project import LOCK_FILE, SPEC_FILE
from tfenv.request.spec import Request
from tfenv.request.specfile import render_spec_file
from tfenv.solve.plan import Plan
from tfenv.solve.ranking import USUAL_GLIBC


@dataclass(frozen=True, slots=True, kw_only=True)
class Locked:
    """``changed`` are the files to write. ``plan`` is None where nothing had to be resolved."""

    request: Request
    lock: Lock
    wheels: dict[str, bytes]
    changed: dict[str, bytes]
    plan: Plan | None = None
    obsolete: list[str] = field(default_factory=list)
    moves: list[VersionChange] = field(default_factory=list)

    @property
    def folder(self) -> Path:
        return self.request.folder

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
        machines = self.request.machines_on(section.platform)
        glibc = min((machine.glibc or USUAL_GLIBC for machine in machines), default=USUAL_GLIBC)
        has_glibc = section.platform.has_glibc
        return WheelTarget(section.platform, section.exact_python, glibc if has_glibc else None)

    def save(self, progress: Progress) -> None:
        write_files(self.folder, self.changed, self.obsolete)
        if self.changed and (ignored := ignored_by_git(self.folder, [*self.changed])):
            progress.remark(
                f"git ignores {', '.join(ignored)} in envs/{self.request.name}, which others need "
                "to rebuild this environment. Commit with `git add --force`."
            )

    def plan_json(self) -> dict[str, Any]:
        section = self.section()
        for plan in self.plan.platforms if self.plan else ():
            if plan.target.platform is section.platform:
                return {**plan.to_json(), "cuda": section.cuda, "cudnn": section.cudnn}
        return section.plan_json()

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": True,
            "name": self.request.name,
            "folder": str(self.folder),
            "platforms": [str(platform) for platform in self.lock.sections],
            "written": sorted(self.changed),
            "changes": [change._asdict() for change in self.moves],
            "plan": self.plan_json(),
        }


def reuse_lock(lock: Lock, request: Request, folder: Path, overwrite: bool) -> Locked:
    """``folder`` holds the lock. An edited environment.yml is left alone, unless ``overwrite``."""
    wheels = {name: (folder / name).read_bytes() for name in generated_wheels(lock)}
    files = {}
    if folder != request.folder:  # A bundle's files become the project's.
        files = {name: (folder / name).read_bytes() for name in (SPEC_FILE, LOCK_FILE, *wheels)}
    changed = changed_files(request.folder, files | text_files(lock, request, folder))
    if not overwrite:
        foreign = [name for name in changed if is_foreign(request.folder / name)]
        changed = {name: content for name, content in changed.items() if name not in foreign}
    return Locked(request=request, lock=lock, wheels=wheels, changed=changed)


def text_files(lock: Lock, request: Request, folder: Path) -> dict[str, bytes]:
    """The environment files, and tfenv.toml where the one in ``folder`` says something else."""
    files = {}
    for platform, name in environment_file_names(list(lock.sections)).items():
        files[name] = render_environment(request, lock.sections[platform], name).encode()
    if content := render_spec_file(request, folder / SPEC_FILE):
        files[SPEC_FILE] = content
    return files
