"""Running uv, with the sources that are in force."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import tomlkit
from packaging.version import Version
from uv import find_uv_bin

from tfenv.base.credentials import has_credentials
from tfenv.base.processes import Finished, follow_program, run_program
from tfenv.base.values import line_of
from tfenv.engines.failures import engine_failure
from tfenv.engines.wheel_target import WheelTarget
from tfenv.matrix.load import shipped_matrix
from tfenv.sources.model import Sources
from tfenv.sources.network import Web
from tfenv.sources.settings import engine_environment

# Old source archives import pkg_resources in their setup.py.
BUILD_LIMITS = ["--build-constraints", "building.txt"]
_BUILDING = {"building.txt": "setuptools<82"}
# The last that accept the loose version numbers in still older ones.
_OLD_BUILD_TOOLS = "setuptools<66\nwheel<0.39"
# Short, since a private index may replace a file under its name.
_FILES_LAST = "max-age=600"
# The user's other settings are for other work, and would change what is locked or how it is linked.
_NETWORK_VARIABLES = re.compile(
    r"UV_(HTTP_\w+|CONCURRENT_\w+|NATIVE_TLS|SYSTEM_CERTS|INSECURE_HOST|FIND_LINKS|OFFLINE"
    r"|KEYRING_PROVIDER|CREDENTIALS_DIR|\w+_TOKEN|LOCK_TIMEOUT|GIT_LFS)"
)


class UvProgram:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._has_asked_index = False
        own = None if sources.cache_is_moved else os.environ.get("UV_CACHE_DIR")
        self.cache = Path(own).absolute() if own else sources.cache / "uv"

    @property
    def has_extra_indexes(self) -> bool:
        return bool(self._sources.pip.extra_indexes)

    def web(self) -> Web:
        pip = self._sources.pip
        addresses = [index.value for index in (pip.index, *pip.extra_indexes) if index]
        return Web(pip.connection, self._sources.timeout, addresses)

    def index_url(self) -> str:
        """The index in force, which uv names where nobody has set one."""
        if self._sources.pip.index:
            return self._sources.pip.index.value
        with self._folder({"nothing.txt": ""}) as folder:
            arguments = ["compile", "nothing.txt", "--emit-index-url", "--python", sys.executable]
            finished = self._run(["pip", *arguments], folder)
        if found := re.search(r"^--index-url (\S+)", finished.errors, re.MULTILINE):
            return found[1]
        raise engine_failure("Asking uv for its index", finished.errors)

    @cached_property
    def _index_to_ask(self) -> str | None:
        return None if self._sources.pip.no_index or self._sources.offline else self.index_url()

    def installed_pythons(self) -> dict[Version, Path]:
        """By line, the first that uv finds, with tfenv's own as the last."""
        command = [find_uv_bin(), "python", "list", "--only-installed", "--output-format=json"]
        finished = run_program([*command, "--offline", "--no-config", "--no-cache"], timeout=60)
        own = Version(f"{sys.version_info.major}.{sys.version_info.minor}")
        pythons: dict[Version, Path] = {}
        for row in json.loads(finished.output or "[]"):
            if (row["implementation"], row["variant"]) == ("cpython", "default"):
                pythons.setdefault(line_of(Version(row["version"])), Path(row["path"]).absolute())
        return {own: Path(sys.executable), **pythons}

    @contextmanager
    def _folder(self, files: Mapping[str, str]) -> Iterator[Path]:
        """uv runs in a folder of its own, so that a project's overrides have no say."""
        with TemporaryDirectory(prefix="tfenv-") as folder:
            for name, text in {**_BUILDING, **files}.items():
                Path(folder, name).write_text(text, encoding="utf-8")
            yield Path(folder)

    def _run(
        self,
        arguments: list[str],
        folder: Path,
        report: Callable[[str], bool] | None = None,
        programs: Sequence[str] = (),
        keeps_archives: bool = False,
    ) -> Finished:
        pip = self._sources.pip
        is_local = "--no-index" in arguments
        command = [find_uv_bin(), *arguments]
        command += ["--no-index"] if pip.no_index and not is_local else []
        command += ["--offline"] if self._sources.offline else []
        consume, env = report or (lambda _: False), self._environment()
        if keeps_archives and self._settings_that_keep_files:
            (folder / "uv.toml").write_text(self._settings_that_keep_files, encoding="utf-8")
            env["UV_CONFIG_FILE"] = str(folder / "uv.toml")
            env.pop("UV_DEFAULT_INDEX", None)
        env["PATH"] = os.pathsep.join([*programs, env.get("PATH", os.defpath)])
        run = partial(follow_program, command, consume, env=env, cwd=folder, terminal=bool(report))
        finished = run()
        if finished.status and "Failed to build" in finished.errors and BUILD_LIMITS[0] in command:
            (folder / BUILD_LIMITS[1]).write_text(_OLD_BUILD_TOOLS, encoding="utf-8")
            again = run()
            (folder / BUILD_LIMITS[1]).write_text(_BUILDING[BUILD_LIMITS[1]], encoding="utf-8")
            return finished if "Failed to build" in again.errors else again
        if finished.status and "Failed to build" not in finished.errors and not is_local:
            self._raise_if_blocked()
        return finished

    @cached_property
    def _settings_that_keep_files(self) -> str | None:
        """Without cache headers, uv would fetch and build each source archive in each resolution.

        Only a file can tell it otherwise, so an address with a password does without.
        """
        url = self._index_to_ask
        if not url or not url.startswith("http") or has_credentials(url):
            return None
        index = {"url": url, "default": True, "cache-control": {"files": _FILES_LAST}}
        return _settings_file().read_text(encoding="utf-8") + tomlkit.dumps({"index": [index]})

    def _raise_if_blocked(self) -> None:
        """To uv, an index that wants a login looks like one that has no packages."""
        pip = self._sources.pip
        if self._has_asked_index or pip.no_index or pip.uses_keyring or self._sources.offline:
            return
        self._has_asked_index = True
        with self.web() as web:
            if error := web.blocked(
                f"{self.index_url().rstrip('/')}/tensorflow/", "(?i)tensorflow"
            ):
                raise error

    def _environment(self) -> dict[str, str]:
        """Addresses go in variables, since they may hold passwords and a command line is public."""
        sources, pip = self._sources, self._sources.pip
        env = engine_environment(sources, pip.connection)
        defaults = {"UV_SYSTEM_CERTS": "1", "UV_HTTP_TIMEOUT": str(sources.timeout)}
        if pip.merges_indexes:
            defaults["UV_INDEX_STRATEGY"] = "unsafe-best-match"
        if pip.falls_through:
            defaults["UV_INDEX_STRATEGY"] = "unsafe-first-match"
        if pip.uses_keyring:
            defaults["UV_KEYRING_PROVIDER"] = "subprocess"
        for name in [name for name in env if name.startswith("UV_")]:
            if not _NETWORK_VARIABLES.fullmatch(name):
                del env[name]
        links = [s.value if "://" in s.value else os.path.abspath(s.value) for s in pip.find_links]
        insecure = [host.value for host in pip.connection.insecure]
        lists = {
            "UV_DEFAULT_INDEX": pip.index.value if pip.index else "",
            "UV_INDEX": " ".join(index.value for index in pip.extra_indexes),
            "UV_FIND_LINKS": ",".join(filter(None, [env.get("UV_FIND_LINKS"), *links])),
            "UV_INSECURE_HOST": " ".join(filter(None, [env.get("UV_INSECURE_HOST"), *insecure])),
        }
        fixed = {"UV_PYTHON_DOWNLOADS": "never", "TERM": "xterm", "UV_NO_WRAP": "1"}
        fixed |= {"UV_CACHE_DIR": str(self.cache), "UV_NO_CONFIG": "1"}
        fixed["UV_CONFIG_FILE"] = str(_settings_file())
        return {**defaults, **env, **{name: v for name, v in lists.items() if v}, **fixed}


def _settings_file() -> Path:
    return shipped_matrix().folder / "metadata.toml"


def target_options(target: WheelTarget, python: Path | None = None) -> list[str]:
    """``python`` is the one that builds source archives."""
    options = ["--python", str(python or sys.executable), "--python-version", target.python]
    return [*options, "--python-platform", target.uv_platform]
