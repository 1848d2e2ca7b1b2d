"""Conda packages through the user's own conda, mamba or micromamba."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tfenv.base.credentials import bare_address, has_credentials
from tfenv.base.errors import NoSolution
from tfenv.base.packages import CondaPackage, in_install_order
from tfenv.base.processes import Finished, follow_program, run_program
from tfenv.base.progress import Progress
from tfenv.engines.conda import CondaQuery, package_from_record
from tfenv.engines.failures import engine_failure
from tfenv.machine.host import host_platform
from tfenv.sources.channels import Channels
from tfenv.sources.model import Sources
from tfenv.sources.network import Web
from tfenv.sources.settings import engine_environment

_CONFLICT = re.compile(
    r"Unsatisfiable|PackagesNotFound|ResolvePackageNotFound|Could not solve|solver_problems"
)
_CONDA_PROGRESS = re.compile(r'\{"fetch": ?"([^\s"]+).*"progress": ?([\d.]+)')
_MAMBA_PROGRESS = re.compile(r"Downloading .*? ([\d.]+) ?([kMG]?)B\b")


class CondaProgram:
    """conda has one command line, and mamba 2 and micromamba share another that is close to it."""

    def __init__(self, name: str, program: str, sources: Sources, channels: Channels) -> None:
        self.name = name
        self._program = program
        self._sources = sources
        self._channels = channels
        self._is_conda = name == "conda"

    def search(self, package: str, channels: Sequence[str], subdir: str) -> list[CondaPackage]:
        addresses = self._channels.addresses(channels, subdir)
        answer, finished = self._ask(["search", package], addresses, subdir, {})
        if answer.get("exception_name", "").startswith("PackagesNotFound"):
            return []
        if finished.status:
            raise engine_failure("Reading the channels", _said(answer, finished))
        records = answer.get(package, []) if self._is_conda else answer["result"]["pkgs"]
        return sorted(package_from_record(record, addresses) for record in records)

    def solve(self, query: CondaQuery) -> list[CondaPackage]:
        packages = self._solve(query, [])
        # These programs take no preferences, so earlier versions are tried as pins.
        names = {package.name for package in packages}
        earlier = [p for p in query.preferred if p.name in names]
        if set(earlier) - set(packages):
            with suppress(NoSolution):
                return self._solve(query, [f"{p.name}={p.version}={p.build}" for p in earlier])
        return packages

    def install(
        self,
        packages: Sequence[CondaPackage],
        prefix: Path,
        subdir: str,
        progress: Progress,
        files: Mapping[str, Path] = {},
    ) -> None:
        addresses = self._channels.addresses({package.channel for package in packages}, subdir)
        urls = [
            f"{files[p.file].as_uri()}#{p.sha256}"
            if p.file in files
            else self._url(p, addresses[p.channel], progress)
            for p in in_install_order(packages)
        ]
        # So that `install` takes the folder as it is; `create` would refuse or empty it.
        (prefix / "conda-meta").mkdir(parents=True, exist_ok=True)
        (prefix / "conda-meta" / "history").touch()
        with TemporaryDirectory(prefix="tfenv-") as folder:
            listing = Path(folder, "explicit.txt")
            listing.write_text("\n".join(["@EXPLICIT", *urls]), encoding="utf-8")
            command = [self._program, "install", "--yes", "--prefix", str(prefix)]
            command += ["--file", str(listing), *(["--json"] if self._is_conda else [])]
            # Bare, since the command is written into the prefix's history.
            command += _only_channels(map(bare_address, addresses.values()))
            env = {**self._environment(subdir), "TERM": "xterm", "PYTHONUNBUFFERED": "1"}
            if not self._is_conda:
                env.pop("CI", None)  # mamba draws no progress where it is set.
            report = _progress_reader(packages, progress)
            finished = follow_program(command, report, env=env, terminal=True)
        if finished.status:
            raise engine_failure("Installing the conda packages", _said({}, finished))

    def has_unpacked(self, package: CondaPackage) -> bool:
        """mamba may put it under its channel's address."""
        places = (package.stem, f"*/*/*/{package.subdir}/{package.stem}")
        return any(any(cache.glob(place)) for cache in self._caches for place in places)

    @cached_property
    def _caches(self) -> list[Path]:
        command, env = (
            [self._program, "info", "--json"],
            self._environment(str(host_platform().subdir)),
        )
        with suppress(OSError, ValueError):
            info = json.loads(run_program(command, env=env, timeout=60).output)
            return [Path(each) for each in info.get("pkgs_dirs") or info.get("package cache") or ()]
        return []

    def _url(self, package: CondaPackage, channel: str, progress: Progress) -> str:
        url = f"{channel}/{package.subdir}/{package.file}"
        # These programs write a package's address into the prefix, password and all.
        if has_credentials(url):
            folder = self._sources.cache / "downloads" / package.channel / package.subdir
            path = folder / package.file
            with Web(self._sources.conda.connection, self._sources.timeout) as web:
                web.download(url, path, package.sha256, progress, package.size)
            url = path.as_uri()
        return f"{url}#{package.sha256}"

    def _solve(self, query: CondaQuery, pins: list[str]) -> list[CondaPackage]:
        addresses = self._channels.addresses(query.channels, query.subdir)
        overrides = {"CONDA_OVERRIDE_CUDA": ""}
        for name, value in query.virtual.items():
            overrides[f"CONDA_OVERRIDE_{name[2:].upper()}"] = value.rpartition("=")[2]
        options = ["--solver=libmamba", "--no-default-packages"] if self._is_conda else []
        unused = self._sources.cache / "never-created"
        arguments = ["create", "--dry-run", "--yes", "--prefix", str(unused), *options]
        specs = [*query.specs, *pins]
        answer, finished = self._ask([*arguments, *specs], addresses, query.subdir, overrides)
        if finished.status or not answer.get("success"):
            said = _said(answer, finished)
            is_conflict = _CONFLICT.search(finished.output + finished.errors)
            if is_conflict and not re.search(r"(?i)subdir .* not loaded|download error", said):
                raise query.conflict(said)
            raise engine_failure("Resolving the conda packages", said)
        records = answer["actions"]["FETCH" if self._is_conda else "LINK"]
        return sorted(package_from_record(record, addresses) for record in records)

    def _ask(
        self,
        arguments: list[str],
        addresses: Mapping[str, str],
        subdir: str,
        variables: Mapping[str, str],
    ) -> tuple[dict[str, Any], Finished]:
        command = [self._program, *arguments, "--json", *_only_channels(addresses.values())]
        with self._index_cache(addresses) as cache:
            # In a cache that holds no packages, conda prints each one's whole record.
            env = {**self._environment(subdir), **variables, "CONDA_PKGS_DIRS": str(cache)}
            env |= {"CONDA_CHANNEL_PRIORITY": "flexible", "MAMBA_CHANNEL_PRIORITY": "flexible"}
            env |= {"CONDA_PINNED_PACKAGES": "", "CONDA_ADD_PIP_AS_PYTHON_DEPENDENCY": "false"}
            env["MAMBA_ADD_PIP_AS_PYTHON_DEPENDENCY"] = "false"
            finished = run_program(command, env=env)
        if finished.status and "timed out" not in finished.output:
            self._channels.raise_if_blocked(addresses.values())
        try:
            answer = json.JSONDecoder().raw_decode(finished.output[finished.output.index("{") :])[0]
        except ValueError:
            answer = {}
        return answer, finished

    @contextmanager
    def _index_cache(self, addresses: Mapping[str, str]) -> Iterator[Path]:
        kept = self._sources.cache / "conda-indexes" / self.name
        kept.mkdir(parents=True, exist_ok=True)
        if not any(map(has_credentials, addresses.values())):
            yield kept
            return
        with TemporaryDirectory(dir=kept) as folder:
            yield Path(folder)

    def _environment(self, subdir: str) -> dict[str, str]:
        sources, connection = self._sources, self._sources.conda.connection
        env = engine_environment(sources, connection)
        env |= {"CONDA_SUBDIR": subdir, "MAMBA_PLATFORM": subdir, "CONDA_REGISTER_ENVS": "false"}
        env |= {"MAMBA_REGISTER_ENVS": "false", "CONDA_NOTIFY_OUTDATED_CONDA": "false"}
        # With these, the environment would stop working when the cache is emptied.
        for name in ("ALLOW_SOFTLINKS", "ALWAYS_SOFTLINK"):
            env[f"CONDA_{name}"] = env[f"MAMBA_{name}"] = "false"
        if self._is_conda:
            # Where it thinks that it runs in CI, Anaconda's plugin accepts terms for the user.
            env["CI"] = "false"
        env["CONDA_REMOTE_READ_TIMEOUT_SECS"] = str(sources.timeout)
        verify = "false" if connection.insecure else env.get("SSL_CERT_FILE")
        if verify:
            env["CONDA_SSL_VERIFY"] = env["MAMBA_SSL_VERIFY"] = verify
            # conda's HTTP library would let these win over the setting.
            env.pop("REQUESTS_CA_BUNDLE", None)
            env.pop("CURL_CA_BUNDLE", None)
        if sources.cache_is_moved:
            env["CONDA_PKGS_DIRS"] = str(sources.cache / "conda")
            env["XDG_CACHE_HOME"] = str(sources.cache / "other")
        return env


def _only_channels(addresses: Iterable[str]) -> list[str]:
    """Otherwise conda adds its configured channels, and asks for their terms to be accepted."""
    return ["--override-channels", *(word for url in addresses for word in ("--channel", url))]


def _progress_reader(packages: Sequence[CondaPackage], progress: Progress) -> Callable[[str], bool]:
    """On a terminal, conda prints JSON for each file, and mamba draws one bar for them all."""
    # conda cuts its labels to 20 characters.
    sizes, linked = {f"{p.name}-{p.version}"[:20]: p.size for p in packages}, set()

    def report(line: str) -> bool:
        if fetch := _CONDA_PROGRESS.search(line):
            size = sizes.get(fetch[1], 0)
            progress.transfer(fetch[1], int(size * float(fetch[2])), size)
        elif bar := _MAMBA_PROGRESS.match(line):
            done = float(bar[1]) * 1000 ** " kMG".index(bar[2] or " ")
            progress.transfer("downloads", int(done), sum(package.size for package in packages))
        elif line.startswith("Linking "):
            linked.add(line)
            progress.count("conda packages", len(linked), len(packages))
        else:
            return line.startswith(("Downloading", "Extracting", "[+]"))
        return True

    return report


def _said(answer: Mapping[str, Any], finished: Finished) -> str:
    """conda puts its reason in JSON, and the others on stderr."""
    if printed := re.findall(r'^ *"message": (".*"),?$', finished.errors, re.MULTILINE):
        return "\n".join(json.loads(reason) for reason in printed)
    reasons = [answer.get("message"), *answer.get("solver_problems", ()), finished.errors]
    reasons += [entry.get("message") for entry in answer.get("log_history", ())]
    return "\n".join(filter(None, reasons)) or finished.output
