"""Resolving a plan with a conda engine and uv, so that each package has one owner."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from tfenv.engines.choice import Engines
from tfenv.envfiles.lockfile import Section
from tfenv.envfiles.wheels import GeneratedWheel, keras_2_wheel, startup_wheel
from tfenv.errors import NoSolution, OperationFailed
from tfenv.lock.conda_query import conda_query
from tfenv.lock.wheels import TENSORFLOW_NAMES, WheelResolver
from tfenv.packages import CondaPackage, PipPackage, spec_name
from tfenv.progress import Progress
from tfenv.requirements import CONDA, applies_on, from_index, is_folder, package_name, unpinned
from tfenv.solve.model import Remark
from tfenv.solve.plan import Plan
from tfenv.values import either

# Locking settles the first; the rest depend on where and when tfenv ran, not on the wish.
_ONLY_FOR_PLANS = ("unchecked", "assumed", "no-gpu", "rosetta", "old-cuda")


class Resolved(NamedTuple):
    section: Section
    wheels: tuple[GeneratedWheel, ...]


class Resolver:
    """``previous`` is an earlier lock's section, whose versions are kept where they fit."""

    def __init__(
        self, plan: Plan, previous: Section | None, engines: Engines, root: Path, progress: Progress
    ) -> None:
        self._plan = plan
        self._previous = previous
        self._engines = engines
        self._progress = progress
        self._platform = plan.situation.platform
        self._wheels = WheelResolver(plan, previous, engines.uv, root)
        self._conda_specs = plan.conda
        self._notes: list[str] = []

    def resolve(self) -> Resolved:
        conda = [] if self._plan.request.wish.venv else self._first_conda_solution()
        self._progress.step(f"Resolving the wheels for {self._platform}")
        pip = self._resolve_wheels(conda, [])
        # Both may want one package, such as setuptools. It is conda's, at a version that suits.
        moved: list[str] = []
        with suppress(NoSolution):
            # An older version may bring a dependency that has to move in its turn.
            while nearer := [spec for spec in self._disagreements(conda, pip) if spec not in moved]:
                conda = self._solve_conda([*moved, *nearer])
                moved += nearer
        if self._disagreements(conda, pip):
            pip = self._resolve_wheels(
                conda, [f"{n}=={v}" for n, v in self._versions(conda).items()]
            )
        self._require_hashes(pip)
        _require_one_set(pip)
        return self._assemble(conda, pip)

    def _first_conda_solution(self) -> list[CondaPackage]:
        self._progress.step(f"Resolving the conda packages for {self._platform}")
        plan, wish = self._plan, self._plan.request.wish
        added = [need for need in plan.needs if need.text.startswith(CONDA)]
        loose = [need.text if wish.is_firm(need) else unpinned(need.text) for need in added]
        relaxed = [*plan.own_conda, *(text.removeprefix(CONDA) for text in loose)]
        if wish.as_of and added:
            with suppress(NoSolution):
                dated = self._solve_conda([], wish.as_of)
                self._conda_specs += [
                    f"{p.name}={p.version}" for p in dated if p.name in {n.name for n in added}
                ]
                return dated
            self._notes.append(f"The conda packages could not be held to {wish.as_of}.")
        if relaxed != self._conda_specs:
            with suppress(NoSolution):
                return self._solve_conda([])
            self._conda_specs = relaxed
            moved = [
                str(need) for need, text in zip(added, loose, strict=True) if need.text != text
            ]
            self._notes.append(f"The channels cannot give {either(moved, 'and')} as pinned.")
        try:
            return self._solve_conda([])
        except NoSolution as error:
            cause = error.message.partition("\n")[2]
            named = [need for need in added if need.name in cause.replace("_", "-")]
            lines = [f"  {need.text} comes from {need.origin}" for need in named]
            hints = [
                f"--without {n.name} takes it out; --with {n.name} takes PyPI's." for n in named
            ]
            raise NoSolution(error.code, "\n".join([error.message, *lines]), hints[:1]) from None

    def _solve_conda(self, pins: list[str], as_of: str | None = None) -> list[CondaPackage]:
        query = conda_query(self._plan, [*self._conda_specs, *pins])._replace(
            preferred=self._previous.conda if self._previous else (), as_of=as_of
        )
        packages = (self._engines.rattler if as_of else self._engines.solver).solve(query)
        if unhashed := [package.file for package in packages if not package.sha256]:
            message = f"The channel gives no SHA-256 for {unhashed[0]}, so it cannot be locked."
            raise OperationFailed("no-hash", message)
        return packages

    def _resolve_wheels(self, conda: Sequence[CondaPackage], pins: list[str]) -> list[PipPackage]:
        python = next((package.version for package in conda if package.name == "python"), None)
        return self._wheels.resolve(python, self._versions(conda), pins)

    def _require_hashes(self, pip: Sequence[PipPackage]) -> None:
        request, locked = self._plan.request, {package.name: package for package in pip}
        hashed = request.account.hashes if request.account and not request.wish.loosen else {}
        for need in (need for need in self._plan.needs if need.text in hashed):
            package = locked.get(need.name)
            if package and package.sha256 not in hashed[need.text].hashes:
                message = f"{package.file} has none of the hashes that {need.origin} lists."
                hint = "They may be for another platform's files. --loosen takes it anyway."
                raise NoSolution("hash-mismatch", message, [hint])

    def _moved_pins(self, pip: Sequence[PipPackage]) -> Iterator[str]:
        locked = {package.name: package.version for package in pip}
        for need in self._plan.request.wish.needs:
            parsed, version = from_index(need.text), locked.get(need.name)
            is_moved = parsed and version and not parsed.specifier.contains(version, True)
            if is_moved and applies_on(need.text, self._platform, self._plan.candidate.python):
                yield f"{need} did not fit, and became {version}."

    def _generated(self, pip: Sequence[PipPackage], owned: Collection[str]) -> list[GeneratedWheel]:
        plan, names = self._plan, {package.name for package in pip}
        if plan.situation.accelerator != "cpu":
            # So that a later `pip install` finds it satisfied, and leaves the GPU build alone.
            names.add("tensorflow")
        wheels = [w for w in self._wheels.placeholders if w.package.name in names - set(owned)]
        if plan.candidate.cuda:
            wheels.append(startup_wheel(plan.candidate.libraries))
        if plan.request.wish.keras == "2" and "tf-keras" in plan.fit.adds:
            wheels.append(keras_2_wheel())
        return wheels

    def _assemble(self, conda: list[CondaPackage], pip: list[PipPackage]) -> Resolved:
        plan, owned, names = self._plan, self._owned(conda), {package.name for package in pip}
        wheels = self._generated(pip, owned)
        taken = {*owned, *(wheel.package.name for wheel in wheels)}
        notes = [Remark("moved", "note", text) for text in (*self._notes, *self._moved_pins(pip))]
        warnings = (w for w in (*plan.warnings, *notes) if w.code not in _ONLY_FOR_PLANS)
        asked = {spec_name(spec) for spec in self._conda_specs}
        shared = sorted({owned[name].name for name in names & set(owned)} - asked)
        summary, installed = plan.to_json(), {package.name: package.version for package in conda}
        toolkit = installed.get("cudatoolkit") or installed.get("cuda-version")
        section = Section(
            platform=self._platform,
            tensorflow=summary["tensorflow"],
            python=summary["python"],
            accelerator=summary["accelerator"],
            cuda=summary["cuda"] and (toolkit or summary["cuda"]),
            cudnn=summary["cudnn"] and installed.get("cudnn", summary["cudnn"]),
            source=summary["source"],
            channels=plan.channels,
            conda_specs=(*self._conda_specs, *shared),
            pip_requirements=tuple(plan.pip),
            warnings=tuple(warning._asdict() for warning in warnings),
            venv=plan.request.wish.venv,
            editable=tuple(dict.fromkeys(n.text for n in plan.needs if is_folder(n.text))),
            conda=tuple(conda),
            pip=(*(p for p in pip if p.name not in taken), *(w.package for w in wheels)),
        )
        return Resolved(section, tuple(wheels))

    def _owned(self, conda: Sequence[CondaPackage]) -> dict[str, CondaPackage]:
        """By PyPI name. Libraries such as conda's tzdata only share a name with a wheel."""
        renamed = self._plan.situation.matrix.pypi_names
        return {
            renamed.get(package.name, package_name(package.name)): package
            for package in conda
            if package.name == "tensorflow" or "python" in map(package_name, package.depends)
        }

    def _versions(self, conda: Sequence[CondaPackage]) -> dict[str, str]:
        owned = self._owned(conda).items()
        return {
            n: p.version for n, p in owned if _is_version(p.version) and n not in TENSORFLOW_NAMES
        }

    def _disagreements(self, conda: Sequence[CondaPackage], pip: Sequence[PipPackage]) -> list[str]:
        """For each package of which the wheels want another version, a spec that moves conda's."""
        owned, versions, specs = self._owned(conda), self._versions(conda), []
        for package in (package for package in pip if package.name in versions):
            have, wanted = Version(versions[package.name]), Version(package.version)
            if have != wanted:
                specs.append(f"{owned[package.name].name}{'<=' if wanted < have else '>='}{wanted}")
        return specs


def _require_one_set(pip: Sequence[PipPackage]) -> None:
    """cuDNN's wheels for different CUDAs unpack to the same files."""
    cudnns = [package for package in pip if package.name.startswith("nvidia-cudnn-")]
    if len({Version(package.version).major for package in cudnns}) < len(cudnns):
        names = either([f"{package.name} {package.version}" for package in cudnns], "and")
        message = f"The packages bring {names}, which would overwrite each other."
        raise NoSolution("frameworks", message, ["Give each framework an environment of its own."])


def _is_version(text: str) -> bool:
    try:
        return bool(Version(text))
    except InvalidVersion:
        return False
