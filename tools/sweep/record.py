"""Turning the sweep's results into the matrix's tested versions and the support page."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from packaging.version import Version

from tfenv.base.values import Platform, line_of
from tfenv.matrix.load import shipped_matrix
from tfenv.matrix.model import Release
from tools.sweep.launch_record import Results, launches_file, tried_builds
from tools.sweep.picture import picture
from tools.sweep.trial import ROOT

SUPPORT_PAGE = ROOT / "docs/support.md"
LAUNCHES = ROOT / "compat_matrix/launches.toml"
_GENERATED = re.compile(r"(?<=<!-- table -->\n).*(?=<!-- end of table -->)", re.DOTALL)
_COMPANIONS = re.compile(r"(?<=<!-- companions -->\n).*(?=<!-- end of companions -->)", re.DOTALL)
_OTHER_PLATFORMS = (Platform.WINDOWS, Platform.LINUX_ARM, Platform.MAC_ARM)


def record(results: Results) -> None:
    # First, since the picture shows what the solver makes of it.
    LAUNCHES.write_text(launches_file(tried_builds(results)), encoding="utf-8")
    shipped_matrix.cache_clear()
    for path, text in generated_files(results).items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")


def generated_files(results: Results) -> dict[Path, str]:
    page = SUPPORT_PAGE.read_text(encoding="utf-8")
    page = _GENERATED.sub(lambda _: _support_table(results), page)
    files = {
        SUPPORT_PAGE: _COMPANIONS.sub(lambda _: _companions_table(), page),
        LAUNCHES: launches_file(tried_builds(results)),
        ROOT / "docs/launches.svg": picture(tried_builds(results)),
    }
    for release in _last_patches():
        trials = (results.get(f"{kind}:{release.version}") for kind in ("gpu", "cpu"))
        if passed := next((trial for trial in trials if trial and not trial["fault"]), None):
            files[ROOT / f"compat_matrix/tested/{release.line}.toml"] = _tested(release, passed)
    return files


def _companions_table() -> str:
    results = json.loads((ROOT / "tools/companions/results.json").read_text())
    names = list(shipped_matrix().companions)
    rows = [
        ["Line", *(name.removeprefix("tensorflow") for name in names)],
        ["---"] * (len(names) + 1),
    ]
    for line in sorted(results, key=Version, reverse=True):
        versions, faults = results[line].get("versions", {}), results[line]["faults"]
        rows.append(
            [line, *("fails" if name in faults else versions.get(name, "") for name in names)]
        )
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _last_patches() -> list[Release]:
    return list({r.line: r for r in shipped_matrix().releases.values()}.values())


def _tested(release: Release, trial: Mapping[str, Any]) -> str:
    builds = {build.package for build in release.builds}
    pins = [f'{n} = "{at}"\n' for n, at in sorted(trial["versions"].items()) if n not in builds]
    about = f"TensorFlow {release.version} on Python {trial['python']}"
    return f"# Written by tools/sweep. These passed with {about}.\n[versions]\n{''.join(pins)}"


def _support_table(results: Results) -> str:
    matrix, lines = shipped_matrix(), _last_patches()
    tried = {Version(trial.split(":")[1]) for trial in results if trial.startswith("gpu:")}
    rows = [
        "| TensorFlow | Python | CUDA, cuDNN | Linux GPU | Plain install | Linux CPU "
        "| Windows | Linux Arm | Apple silicon |",
        "|---" * 9 + "|",
    ]
    for version in sorted(tried | {release.version for release in lines}, reverse=True):
        release = matrix.releases[version]
        gpu, cpu = (results.get(f"{kind}:{version}", {}) for kind in ("gpu", "cpu"))
        cells = [str(version), str(release.preferred_python), _libraries(gpu)]
        cells += [_gpu_level(version, results), _plain(gpu), _level(cpu, "ran on the CPU")]
        cells += [_elsewhere(release, platform, results) for platform in _OTHER_PLATFORMS]
        rows.append(f"| {' | '.join(cells)} |")
    gpus, cpus = ([results.get(f"{k}:{r.version}") for r in lines] for k in ("gpu", "cpu"))
    compared = [t for r, t in zip(lines, gpus, strict=True) if t and r.line >= Version("1.15")]
    levels = [_gpu_level(release.version, results) for release in lines]
    ran = levels.count("ran on a GPU")
    totals = [
        f"- GPU builds: {_tally(gpus, 'fault')} lines load, and {levels.count('launches') + ran} "
        f"launch. {ran or 'None'} ran on a GPU.",
        f"- Plain installs, from 1.15 on: {_tally(compared, 'plain_fault')} lines load.",
        f"- CPU builds: {_tally(cpus, 'fault')} lines ran on the CPU.",
        f"- conda-forge's own GPU builds: {_outcomes(results, 'conda')}.",
        f"- Built by plain micromamba from the committed files: {_outcomes(results, 'yml')}.",
    ]
    return "\n".join([*totals, "", *rows, ""])


def _outcomes(results: Results, kind: str) -> str:
    tried = {t.split(":")[1]: r for t, r in results.items() if t.startswith(f"{kind}:")}
    return ", ".join(f"{v} {'fails' if r['fault'] else 'loads'}" for v, r in sorted(tried.items()))


def _tally(trials: list[Any], key: str) -> str:
    tried = [trial for trial in trials if trial and key in trial]
    return f"{sum(trial[key] is None for trial in tried)} of {len(tried)}"


def _libraries(trial: Mapping[str, Any]) -> str:
    versions = [line_of(Version(trial[key])) for key in ("cuda", "cudnn") if trial.get(key)]
    return ", ".join(map(str, versions))


def _level(trial: Mapping[str, Any], passed: str) -> str:
    return "planned" if not trial else "fails" if trial["fault"] else passed


def _gpu_level(version: Version, results: Results) -> str:
    """The most that was shown, on any card."""
    tried = [b for b in tried_builds(results) if (b.version, b.source) == (version, "pip")]
    if tried and tried[0].with_outcome("ran"):
        return "ran on a GPU"
    if tried and tried[0].with_outcome("launches"):
        return "launches"
    return _level(results.get(f"gpu:{version}", {}), "loads")


def _plain(trial: Mapping[str, Any]) -> str:
    return "" if "plain_fault" not in trial else "fails" if trial["plain_fault"] else "loads"


def _elsewhere(release: Release, platform: Platform, results: Results) -> str:
    same_line = (r for r in shipped_matrix().releases.values() if r.line == release.line)
    builds = [build for r in same_line for build in r.builds if build.platform is platform]
    wine = results.get(f"wine:{release.version}")
    if platform is Platform.WINDOWS and wine and not wine["fault"]:
        return "loads, under Wine"
    has_gpu = any(b.cuda for b in builds) or (platform is Platform.MAC_ARM and release.metal)
    return "none" if not builds else "planned" if has_gpu else "planned, CPU"
