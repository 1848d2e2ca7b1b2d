"""Resolving a plan with a conda engine and uv, so that each package has one owner."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from tfenv.base.errors import NoSolution, OperationFailed
from tfenv.base.packages import CondaPackage, PipPackage, spec_name
from tfenv.base.progress import Progress
from tfenv.base.requirements import (
    BUILD_NAMES,
    CONDA,
    TENSORFLOW_PACKAGES,
    Dependency,
    applies_on,
    from_index,
    is_folder,
    origin_lines,
    package_name,
    second_tensorflow,
    unpinned,
)
from tfenv.base.values import either
from tfenv.engines.choice import Engines
from tfenv.lock.by_age import has_dates
from tfenv.lock.conda_query import conda_query, nvcc_is_apart, solve_with_toolchain
from tfenv.lock.generated_wheels import GeneratedWheel, keras_2_wheel, startup_wheel
from tfenv.lock.lockfile import Section
from tfenv.lock.resolve_wheels import TENSORFLOW_NAMES, WheelResolver
from tfenv.lock.tf1_wheels import SourceTaker, layer_wheel
from tfenv.solve.model import Remark
from tfenv.solve.plan import Plan

# Locking settles the first; the rest depend on where and when tfenv ran, not on the request.
_ONLY_FOR_PLANS = ("unchecked", "assumed", "no-gpu", "rosetta", "old-cuda", "python-2")


class Resolved(NamedTuple):
    section: Section
    wheels: tuple[GeneratedWheel, ...]


class Resolver:
    """``previous`` is an earlier lock's section, whose versions are kept where they fit."""

    def __init__(
        self,
        plan: Plan,
        previous: Section | None,
        engines: Engines,
        progress: Progress,
        has_same_machines: bool = False,
    ) -> None:
        self._has_same_machines = has_same_machines
        self._plan, self._previous = plan, previous
        self._engines, self._progress = engines, progress
        self._platform = plan.target.platform
        self._wheels = WheelResolver(plan, previous, engines.uv)
        self._conda_specs = plan.conda
        self._notes: list[str] = []
        if nvcc_is_apart(plan):
            self._notes.append(
                "environment.yml leaves nvcc out, since conda refuses it beside this CUDA."
            )

    def resolve(self) -> Resolved:
        conda: list[CondaPackage] = []
        if not self._plan.request.spec.venv:
            with self._wheels.reading_ahead():
                conda = self._first_conda_solution()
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
            pip = self._held_to_conda(conda, pip)
        self._require_hashes(pip)
        _require_one_set(pip)
        self._require_one_tensorflow(conda, pip)
        if self._wheels.needs_overrides:
            self._notes.append(
                "A package requires the real TensorFlow 1 or its Keras. tfenv installs it with "
                "the layer, but plain conda will refuse environment.yml."
            )
        return self._assemble(conda, pip)

    def _first_conda_solution(self) -> list[CondaPackage]:
        self._progress.step(f"Resolving the conda packages for {self._platform}")
        plan, spec = self._plan, self._plan.request.spec
        added = [need for need in plan.needs if need.text.startswith(CONDA)]
        if any(need in spec.inferred for need in added) and not spec.as_of:
            with suppress(NoSolution):
                return self._solve_conda([])
            added = self._without_inferred_programs(added)
        is_firm = {need: spec.is_firm(need) and not spec.may_move(need) for need in added}
        loose = [need.text if is_firm[need] else unpinned(need.text) for need in added]
        relaxed = list(
            dict.fromkeys(
                [*plan.own_conda, *plan.toolchain, *(text.removeprefix(CONDA) for text in loose)]
            )
        )
        if spec.as_of and added:
            with suppress(NoSolution):
                dated = self._solve_conda([], spec.as_of)
                names = {need.name for need in added}
                self._conda_specs += [f"{p.name}={p.version}" for p in dated if p.name in names]
                return dated
            self._notes.append(f"The conda packages could not be held to {spec.as_of}.")
        if relaxed != self._conda_specs:
            with suppress(NoSolution):
                return self._solve_conda([])
            self._conda_specs = relaxed
            moved = [str(need) for need in added if need.text not in loose]
            self._notes.append(f"The channels cannot give {either(moved, 'and')} as pinned.")
        try:
            return self._solve_conda([])
        except NoSolution as error:
            cause = error.message.partition("\n")[2]
            named = [need for need in added if need.name in cause.replace("_", "-")]
            lines = origin_lines(named)
            hint = "--without {0} takes it out; --with {0} takes PyPI's."
            hints = [hint.format(need.name) for need in named]
            raise NoSolution(error.code, "\n".join([error.message, *lines]), hints[:1]) from None

    def _without_inferred_programs(self, added: list[Dependency]) -> list[Dependency]:
        """Keeps each of them only if the channels can give it."""
        inferred = [need for need in added if need in self._plan.request.spec.inferred]
        specs = {need: need.text.removeprefix(CONDA) for need in inferred}
        self._conda_specs = [text for text in self._conda_specs if text not in specs.values()]
        for need, text in specs.items():
            try:
                self._solve_conda([text])
                self._conda_specs.append(text)
            except NoSolution:
                added = [other for other in added if other != need]
                self._notes.append(f"{need} is left out, since the channels cannot give it.")
        return added

    @property
    def _keeps_conda(self) -> bool:
        """Whether the earlier solution answers the same question, which saves seconds."""
        plan, previous = self._plan, self._previous
        if not (previous and self._has_same_machines and previous.channels == plan.channels):
            return False
        # The others name what conda and the wheels share.
        others = set(previous.conda_specs) - set(self._conda_specs)
        shared = {package.name for package in self._owned(previous.conda).values()}
        needed = {spec_name(spec) for package in previous.conda for spec in package.depends}
        is_same_release = previous.tensorflow == str(plan.candidate.release.version)
        is_asked = set(self._conda_specs) <= set(previous.conda_specs)
        return is_same_release and is_asked and others <= shared & needed

    def _solve_conda(self, pins: list[str], as_of: str | None = None) -> list[CondaPackage]:
        query = conda_query(self._plan, [*self._conda_specs, *pins])
        earlier = self._previous.conda if self._previous else ()
        preferred = [p for p in earlier if p.name not in self._plan.request.upgrading]
        if not pins and self._keeps_conda and len(preferred) == len(earlier):
            return preferred
        query = query._replace(preferred=preferred, as_of=as_of)
        engine = self._engines.rattler if as_of else self._engines.solver
        packages = solve_with_toolchain(self._plan, query, engine)
        if unhashed := [package.file for package in packages if not package.sha256]:
            message = f"The channel gives no SHA-256 for {unhashed[0]}, so it cannot be locked."
            raise OperationFailed("no-hash", message)
        return packages

    def _resolve_wheels(self, conda: Sequence[CondaPackage], pins: list[str]) -> list[PipPackage]:
        python = next((package.version for package in conda if package.name == "python"), None)
        return self._wheels.resolve(python, self._versions(conda), pins)

    def _held_to_conda(
        self, conda: Sequence[CondaPackage], wanted: Sequence[PipPackage]
    ) -> list[PipPackage]:
        pins = {name: f"{name}=={version}" for name, version in self._versions(conda).items()}
        try:
            return self._resolve_wheels(conda, [*pins.values()])
        except NoSolution as error:
            lines = [
                f"  {pins[name]} comes from conda, whose channels cannot give {version}"
                for name, _, version in self._differing(conda, wanted)
                if pins[name] in error.message
            ]
            raise NoSolution(error.code, "\n".join([error.message, *lines]), error.hints) from None

    def _require_hashes(self, pip: Sequence[PipPackage]) -> None:
        request, locked = self._plan.request, {package.name: package for package in pip}
        report = None if request.spec.loosen else request.import_report
        hashed = report.hashes if report else {}
        for need in (need for need in self._plan.needs if need.text in hashed):
            package = locked.get(need.name)
            parsed = from_index(need.text)
            has_moved = package and parsed and package.version not in parsed.specifier
            if package and not has_moved and package.sha256 not in hashed[need.text].hashes:
                message = f"{package.file} has none of the hashes that {need.origin} lists."
                hint = "They may be for another platform's files. --loosen takes it anyway."
                raise NoSolution("hash-mismatch", message, [hint])

    def _require_one_tensorflow(
        self, conda: Sequence[CondaPackage], pip: Sequence[PipPackage]
    ) -> None:
        """The official wheels depend on each other, or are replaced by empty ones."""
        build = self._plan.candidate.build
        official = TENSORFLOW_PACKAGES - {"tensorflow-cuda13"} | {build.package}
        others = [p.name for p in pip if BUILD_NAMES.fullmatch(p.name) and p.name not in official]
        if not build.conda:
            others += [CONDA + p.name for p in conda if BUILD_NAMES.fullmatch(p.name)]
        if others:
            raise second_tensorflow([build.package, others[0]])

    def _moved_pins(self, pip: Sequence[PipPackage]) -> Iterator[str]:
        locked = {package.name: package.version for package in pip}
        tf1 = self._plan.target.tf1
        for need in self._plan.request.spec.needs:
            if tf1 and need.name in tf1.layer.base_packages:
                continue
            parsed, version = from_index(need.text), locked.get(need.name)
            is_moved = parsed and version and not parsed.specifier.contains(version, True)
            if is_moved and applies_on(need.text, self._platform, self._plan.candidate.python):
                yield f"{need} did not fit, and became {version}."

    def _wheel_notes(self, present: Collection[str]) -> Iterator[str]:
        mover, age = self._wheels.mover, self._plan.age
        for need, why in mover.dropped.items():
            if need.name not in present:
                yield f"{need} is left out, since {why}."
        added = (need for need in mover.added if need not in mover.dropped)
        yield from (f"{need.text} is added for {need.origin}." for need in added)
        if age and not has_dates(self._engines.uv):
            yield f"The index gives no upload dates, so only well-known libraries are as of {age}."

    def _generated(self, pip: Sequence[PipPackage], owned: Collection[str]) -> list[GeneratedWheel]:
        plan, names = self._plan, {package.name for package in pip}
        if plan.target.uses_gpu:
            # So that a later `pip install` finds it satisfied, and leaves the GPU build alone.
            names.add("tensorflow")
        wheels = [w for w in self._wheels.placeholders if w.package.name in names - set(owned)]
        if plan.candidate.cuda:
            wheels.append(startup_wheel(plan.candidate.libraries, plan.target.matrix.layout))
        if plan.request.spec.keras == "2" and "tf-keras" in plan.fit.adds:
            wheels.append(keras_2_wheel())
        if choice := plan.target.tf1:
            taker = SourceTaker(
                self._previous, plan.request.folder, self._engines.uv, self._progress
            )
            wheels += [layer_wheel(choice.layer, plan.target.matrix.folder), *taker.wheels(choice)]
        return wheels

    def _assemble(self, conda: list[CondaPackage], pip: list[PipPackage]) -> Resolved:
        plan, owned, names = self._plan, self._owned(conda), {package.name for package in pip}
        wheels = self._generated(pip, owned)
        taken = {*owned, *(wheel.package.name for wheel in wheels)}
        present = {*owned, *(package.name for package in pip)}
        texts = (*self._notes, *self._moved_pins(pip), *self._wheel_notes(present))
        notes = [Remark("moved", "note", text) for text in texts]
        # A need may have lost its bounds before it went.
        gone = {(need.name, need.origin) for need in self._wheels.mover.dropped}
        dropped = {need.text for need in plan.needs if (need.name, need.origin) in gone}
        warnings = (w for w in (*plan.warnings, *notes) if w.code not in _ONLY_FOR_PLANS)
        asked = {spec_name(spec) for spec in self._conda_specs}
        shared = sorted({owned[name].name for name in names & set(owned)} - asked)
        summary, installed = plan.to_json(), {package.name: package.version for package in conda}
        toolkit = installed.get("cudatoolkit")
        if not toolkit and (plan.candidate.build.conda or not plan.toolchain):
            toolkit = installed.get("cuda-version")
        section = Section(
            platform=self._platform,
            tensorflow=summary["tensorflow"],
            python=summary["python"],
            accelerator=summary["accelerator"],
            cuda=summary["cuda"] and (toolkit or summary["cuda"]),
            cudnn=summary["cudnn"] and installed.get("cudnn", summary["cudnn"]),
            source=summary["source"],
            channels=plan.channels,
            conda_specs=(*self._specs_for_plain_conda(), *shared),
            pip_requirements=tuple(text for text in plan.pip if text not in dropped),
            warnings=tuple(warning._asdict() for warning in warnings),
            venv=plan.request.spec.venv,
            editable=tuple(dict.fromkeys(n.text for n in plan.needs if is_folder(n.text))),
            conda=tuple(conda),
            pip=(*(p for p in pip if p.name not in taken), *(w.package for w in wheels)),
        )
        return Resolved(section, tuple(wheels))

    def _specs_for_plain_conda(self) -> list[str]:
        apart = self._plan.toolchain[:1] if nvcc_is_apart(self._plan) else []
        return [spec for spec in self._conda_specs if spec not in apart]

    def _owned(self, conda: Sequence[CondaPackage]) -> dict[str, CondaPackage]:
        """By PyPI name. Libraries such as conda's tzdata only share a name with a wheel."""
        renamed = self._plan.target.matrix.pypi_names
        return {
            renamed.get(package.name, package_name(package.name)): package
            for package in conda
            if package.name == "tensorflow" or "python" in map(package_name, package.depends)
        }

    def _versions(self, conda: Sequence[CondaPackage]) -> dict[str, str]:
        owned = self._owned(conda).items()
        others = ((name, package) for name, package in owned if name not in TENSORFLOW_NAMES)
        return {name: package.version for name, package in others if _is_version(package.version)}

    def _disagreements(self, conda: Sequence[CondaPackage], pip: Sequence[PipPackage]) -> list[str]:
        """For each package of which the wheels want another version, a spec that moves conda's."""
        owned = self._owned(conda)
        return [
            f"{owned[name].name}{'<=' if wanted < have else '>='}{wanted}"
            for name, have, wanted in self._differing(conda, pip)
        ]

    def _differing(
        self, conda: Sequence[CondaPackage], pip: Sequence[PipPackage]
    ) -> Iterator[tuple[str, Version, Version]]:
        """Each package on which they differ, with conda's version and that of the wheels."""
        versions = self._versions(conda)
        for package in (package for package in pip if package.name in versions):
            have, wanted = Version(versions[package.name]), Version(package.version)
            if have != wanted:
                yield package.name, have, wanted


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
