"""Resolving wheels with uv."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import tomli
import tomlkit
from packaging.tags import Tag
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from tfenv.base.credentials import bare_address
from tfenv.base.errors import NoSolution, OperationFailed, TfenvError
from tfenv.base.packages import PipPackage
from tfenv.base.processes import Finished
from tfenv.base.progress import SILENT
from tfenv.base.textfiles import file_sha256
from tfenv.base.values import line_of
from tfenv.engines.failures import require_success, telling_lines
from tfenv.engines.listings import Listings
from tfenv.engines.uv_program import BUILD_LIMITS, UvProgram, target_options
from tfenv.engines.wheel_target import WheelTarget
from tfenv.sources.index import file_name, list_files
from tfenv.sources.model import Sources
from tfenv.sources.network import local_path

_MOST_STEPS_BACK = 40
File = dict[str, Any]
# By name, each package's version and the packages that require it.
Surveyed = dict[str, tuple[str, list[str]]]


class WheelQuery(NamedTuple):
    """With ``source_only`` None any source archive will do; otherwise only those named."""

    requirements: Sequence[str]
    target: WheelTarget
    constraints: Sequence[str] = ()
    overrides: Sequence[str] = ()
    preferred: Mapping[str, str] = {}
    source_only: Sequence[str] | None = ()
    as_of: str | None = None
    timeless: Sequence[str] = ()


class Conflict(NoSolution):
    """uv tells which packages are concerned only in its text."""

    def __init__(self, said: str) -> None:
        message = f"The packages cannot be installed together.\n{telling_lines(said)}"
        super().__init__("pip-conflict", message)
        cause = said.partition("hint:")[0]
        self.named = set(re.findall(r"[a-z0-9][a-z0-9-]*", cause))
        self.required = set(re.findall(r"depends?\s+on\s+([a-z0-9][a-z0-9-]*)", cause))
        self.lack_wheels = set(re.findall(r"Wheels are required for `([\w-]+)`", said))
        self.about_wheels = "wheels" in cause
        self.lack_fitting_wheels = set(re.findall(r"([\w-]+)==\S+\s+has\s+no\s+wheels", cause))


class UvResolver(UvProgram):
    """``python_for`` supplies a Python of the given line, to build source archives with."""

    def __init__(
        self, sources: Sources, python_for: Callable[[Version], Path] | None = None
    ) -> None:
        super().__init__(sources)
        self._python_for = python_for
        self._builders: dict[Version, Path] = {}
        self.listings = Listings(self.web, lambda: self._index_to_ask)

    def resolve(self, query: WheelQuery) -> list[PipPackage]:
        """One file for each package: the one that suits the target best."""
        ranks = query.target.tag_ranks()
        for _ in range(_MOST_STEPS_BACK):
            chosen = [(row, _best_file(row, ranks, query)) for row in self._rows(query)]
            too_new = [f"{row['name']}<{row['version']}" for row, file in chosen if file is None]
            if not too_new:
                return sorted(self._package(row, file) for row, file in chosen if file)
            query = query._replace(constraints=[*query.constraints, *too_new])
        raise Conflict(f"There are no wheels of {', '.join(too_new)} for {query.target.glibc}.")

    def read_ahead(self, query: WheelQuery) -> None:
        """Only fills uv's cache. Whatever goes wrong is left for the real question to report."""
        reader = UvResolver(self._sources)
        reader._has_asked_index = True
        with suppress(TfenvError, OSError):
            reader._compile(query)

    def survey(self, query: WheelQuery, more_wheels: Path) -> Surveyed:
        options = ["-o", "out.txt", "--annotation-style=line", "--find-links", str(more_wheels)]
        with self._compiled(query, options, {}) as folder:
            text = (folder / "out.txt").read_text(encoding="utf-8")
        rows = re.findall(r"(?m)^([\w-]+)==(\S+).*?(?:# via (.*))?$", text)
        return {n: (at, [p for p in via.split(", ") if p[:1].isalnum()]) for n, at, via in rows}

    def has_wheels(self, name: str, query: WheelQuery) -> bool:
        """At any version."""
        alone = WheelQuery([name], query.target, as_of=query.as_of)
        try:
            return bool(self._compile(alone, "--no-deps"))
        except Conflict:
            return False

    def newest_wheels(self, requirements: Sequence[str], query: WheelQuery) -> dict[str, str]:
        """The newest version of each that has a wheel, whatever it depends on."""
        alone = query._replace(requirements=requirements, preferred={}, source_only=())
        try:
            return {
                row["name"]: row.get("version", "0") for row in self._compile(alone, "--no-deps")
            }
        except Conflict:
            return {}

    def names_of(self, places: list[str], target: WheelTarget) -> list[str]:
        return [row["name"] for row in self._every_file(places, target)]

    def locate(self, packages: Sequence[PipPackage], target: WheelTarget) -> dict[str, str]:
        """The address of each of these packages' files, by file name."""
        rows = self._every_file([f"{p.name}=={p.version}" for p in packages], target)
        return {_name(file): _url(file) for row in rows for file in _files(row)}

    def address_on_any_index(self, package: PipPackage) -> str | None:
        """Of exactly this file. uv sees only the first index that has its version."""
        indexes = [each.value for each in self._sources.pip.extra_indexes]
        with self.web() as web:
            for index in filter(None, [*indexes, self._index_to_ask]):
                with suppress(OperationFailed, OSError):
                    for file in list_files(web, index, package.name):
                        if file.name == package.file:
                            return file.url
        return None

    def preview(
        self,
        python: Path,
        wanted: Sequence[str],
        limits: Sequence[str],
        untouched: Sequence[str],
        from_source: Sequence[str] = (),
    ) -> list[tuple[str, str]]:
        """The versions that an environment would have to take on, keeping all that it can."""
        files = {"wanted.txt": wanted, "limits.txt": limits, "left.txt": untouched}
        arguments = ["pip", "install", "--dry-run", "-r", "wanted.txt", "-c", "limits.txt"]
        arguments += ["--excludes", "left.txt", "--only-binary=:all:", "--python", str(python)]
        arguments += [f"--no-binary={name}" for name in from_source]
        with self._folder({name: "\n".join(lines) for name, lines in files.items()}) as folder:
            finished = self._run(arguments, folder)
        _require_solution(finished)
        return re.findall(r"(?m)^ \+ ([\w-]+)==(\S+)", finished.errors)

    def _rows(self, query: WheelQuery) -> list[dict[str, Any]]:
        """uv can only insist on a source archive, not allow one, so wheels are looked for after."""
        rows = {row["name"]: row for row in self._compile(query)}
        on_index = [n for n in query.source_only or () if "sdist" in rows.get(n, ())]
        forced = [f"{name}=={rows[name]['version']}" for name in on_index]
        if forced:
            rows |= {row["name"]: row for row in self._every_file(forced, query.target)}
        return list(rows.values())

    def _every_file(self, pins: list[str], target: WheelTarget) -> list[dict[str, Any]]:
        return self._compile(WheelQuery(pins, target, source_only=None), "--no-deps")

    @contextmanager
    def _compiled(
        self, query: WheelQuery, options: Sequence[str], more_files: Mapping[str, str]
    ) -> Iterator[Path]:
        arguments = ["pip", "compile", "wanted.txt", "-c", "limits.txt", "--override=instead.txt"]
        arguments += ["--quiet", *BUILD_LIMITS, *options]
        if query.source_only is not None:
            arguments += ["--only-binary=:all:", *(f"--no-binary={n}" for n in query.source_only)]
        if query.as_of:
            arguments.append(f"--exclude-newer={query.as_of}T23:59:59Z")
            arguments += [f"--exclude-newer-package={name}=false" for name in query.timeless]
        files = {
            "wanted.txt": "\n".join(query.requirements),
            "limits.txt": "\n".join(query.constraints),
            "instead.txt": "\n".join(query.overrides),
        }
        line = line_of(Version(query.target.python))
        may_build = query.source_only is None or bool(query.source_only)
        run = partial(self._run, keeps_archives=may_build)
        with self._folder({**files, **more_files}) as folder:
            target = target_options(query.target, self._builders.get(line))
            finished = run([*arguments, *target], folder)
            # An old setup.py often runs only on the Pythons of its time.
            has_failed = finished.status and "Failed to build" in finished.errors
            if has_failed and self._python_for and line not in self._builders:
                self._builders[line] = self._python_for(line)
                target = target_options(query.target, self._builders[line])
                finished = run([*arguments, *target], folder)
            _require_solution(finished)
            yield folder

    def _compile(self, query: WheelQuery, *more: str) -> list[dict[str, Any]]:
        try:
            return self._compile_once(query, *more)
        except Conflict as conflict:
            # uv takes a preferred version from the first index with any file of it, and stops.
            hidden = conflict.lack_fitting_wheels & query.preferred.keys()
            if not hidden:
                raise
        preferred = {name: at for name, at in query.preferred.items() if name not in hidden}
        return self._compile(query._replace(preferred=preferred), *more)

    def _compile_once(self, query: WheelQuery, *more: str) -> list[dict[str, Any]]:
        # uv keeps to the versions that its output file already has, wherever they fit.
        packages = [{"name": name, "version": at} for name, at in query.preferred.items()]
        seed = {"lock-version": "1.0", "created-by": "tfenv", "packages": packages}
        options = ["-o", "pylock.toml", *more]
        with self._compiled(query, options, {"pylock.toml": tomlkit.dumps(seed)}) as folder:
            result = tomli.loads((folder / "pylock.toml").read_text(encoding="utf-8"))
        rows: list[dict[str, Any]] = result.get("packages", [])
        for row in rows:
            for file in _files(row):
                file.setdefault("url", (folder / file.get("path", "")).resolve().as_uri())
        return rows

    def _package(self, row: dict[str, Any], file: File) -> PipPackage:
        inside = f"#subdirectory={file['subdirectory']}" if "subdirectory" in file else ""
        if file is row.get("vcs"):
            commit = f"git+{bare_address(file['url'])}@{file['commit-id']}{inside}"
            commit = re.sub(r"ssh://(?![^/]*@)", "ssh://git@", commit)
            return PipPackage(row["name"], row.get("version", "0"), "git", "", location=commit)
        sha256 = file.get("hashes", {}).get("sha256")
        if not sha256:  # A plain folder or a simple mirror lists none.
            path = local_path(_url(file)) or self._sources.cache / "downloads" / _name(file)
            if not local_path(_url(file)):
                with self.web() as web:
                    web.download(_url(file), path, None, SILENT)
            sha256 = file_sha256(path)
        package = PipPackage(row["name"], row["version"], _name(file), sha256, file.get("size"))
        if file is not row.get("archive"):
            return package
        return package._replace(location=bare_address(_url(file)).partition("#")[0] + inside)


def _require_solution(finished: Finished) -> None:
    said = finished.errors
    if finished.status and "No solution found" in said and not re.search(r"\b40[13] ", said):
        raise Conflict(said)
    require_success("Resolving the wheels", finished)


def _best_file(row: dict[str, Any], ranks: Mapping[Tag, int], query: WheelQuery) -> File | None:
    usable = []
    for wheel in row.get("wheels", ()):
        _, _, build, wheel_tags = parse_wheel_filename(_name(wheel))
        if known := [ranks[tag] for tag in wheel_tags if tag in ranks]:
            usable.append(((-min(known), build, _name(wheel)), wheel))
    if usable:
        best: File = max(usable, key=lambda entry: entry[0])[1]
        return best
    may_build = query.source_only is None or row["name"] in query.source_only
    return row.get("archive") or row.get("vcs") or (row.get("sdist") if may_build else None)


def _files(row: dict[str, Any]) -> list[File]:
    return [file for file in (*row.get("wheels", ()), row.get("sdist"), row.get("archive")) if file]


def _url(file: File) -> str:
    return str(file["url"])


def _name(file: File) -> str:
    return str(file.get("name") or file_name(_url(file)))
