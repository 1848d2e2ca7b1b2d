"""Turning the launches that the sweep saw into compat_matrix/launches.toml."""

import json
from collections.abc import Mapping
from itertools import groupby
from typing import Any, NamedTuple

from packaging.version import Version

from tfenv.base.values import line_of
from tfenv.matrix.load import shipped_matrix

Results = Mapping[str, Mapping[str, Any]]
_HEADER = """\
# Written by tools/sweep. How each build fared when TensorFlow sent work down each of its routes
# to a kernel, for a card of each capability. A line's last Linux wheel stands for the whole line.
#
#   ran         on a real GPU, with the right numbers
#   launched    it picked, compiled and launched its kernels, which computed nothing
#   xla_failed  all launched but XLA's matrix products, which this Keras uses only if asked
#   failed      the error; tfenv plans none of these
"""
_FIRST_WITH_XLA_BY_DEFAULT = Version("2.16")


class Tried(NamedTuple):
    """One build. ``outcomes`` has the outcome and the error for each capability."""

    version: Version
    source: str
    loads: bool
    outcomes: Mapping[str, Mapping[str, Any]]

    def with_outcome(self, *names: str) -> list[str]:
        return [c for c, found in self.outcomes.items() if found["outcome"] in names]


def tried_builds(results: Results) -> list[Tried]:
    """The wheels, then conda's builds, newest first. A real card overrules the stand-in."""
    builds = []
    for trial, result in results.items():
        kind, version = trial.split(":")
        if kind not in ("launch", "conda-launch") or "capabilities" not in result:
            continue
        is_wheel = kind == "launch"
        loading = results[f"{'gpu' if is_wheel else 'conda'}:{version}"]
        real = results.get(f"card:{version}", {}).get("capabilities", {}) if is_wheel else {}
        outcomes = {
            capability: _graded(found, Version(version))
            for capability, found in {**result["capabilities"], **real}.items()
        }
        source = "pip" if is_wheel else "conda"
        builds.append(Tried(Version(version), source, not loading["fault"], outcomes))
    return sorted(builds, key=lambda build: (build.source == "pip", build.version), reverse=True)


def _graded(found: Mapping[str, Any], version: Version) -> Mapping[str, Any]:
    is_optional = found.get("step") == "xla with libraries" and version < _FIRST_WITH_XLA_BY_DEFAULT
    return {**found, "outcome": "fails in XLA"} if is_optional else found


def launches_file(builds: list[Tried]) -> str:
    """Neighbouring lines that fared alike share an entry, which keeps `plan` quick."""
    entries = []
    wheels = [build for build in reversed(builds) if build.source == "pip"]
    for facts, alike in groupby(wheels, key=_facts):
        lines = [str(line_of(build.version)) for build in alike]
        span = "..".join(dict.fromkeys([lines[0], lines[-1]]))
        evidence = 'evidence = { measured = "builds", inferred = "builds" }'
        entries.append(f'releases = "{span}"\n{facts}{evidence}')
    for build in reversed(builds):
        if build.source == "conda":
            which = f'releases = "{build.version}"\nchannel = "conda-forge"'
            which += f'\ncuda = "{_built_for(build.version)}"'
            entries.append(f'{which}\n{_facts(build)}evidence = {{ measured = "builds" }}')
    return _HEADER + "".join(f"\n[[launches]]\n{entry}\n" for entry in entries)


def _built_for(version: Version) -> Version:
    """The CUDA of the channel's first build, which is the one that the sweep gets."""
    builds = shipped_matrix().releases[version].builds
    return next(build.cuda.cuda for build in builds if build.conda and build.cuda)


def _facts(build: Tried) -> str:
    passed = {
        "ran": build.with_outcome("ran"),
        "launched": build.with_outcome("launches", "launches from PTX"),
    }
    lines = [f"{key} = {json.dumps(cards)}" for key, cards in passed.items() if cards]
    for capability, found in build.outcomes.items():
        if found["error"]:
            key = "xla_failed" if found["outcome"] == "fails in XLA" else "failed"
            lines.append(f'{key}."{capability}" = {json.dumps(found["error"])}')
    return "".join(f"{line}\n" for line in lines)
