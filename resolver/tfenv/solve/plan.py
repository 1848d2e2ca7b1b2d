"""The plan: one chosen candidate for each platform, as packages to install, with the reasons."""

from dataclasses import dataclass
from typing import Any

from tfenv.base.requirements import CONDA, Dependency, applies_on, unpinned
from tfenv.base.values import line_of, patches_of, text_or_none
from tfenv.importer.model import Adjustment, Gap
from tfenv.request.spec import Request, specifier
from tfenv.solve.companions import Fit, fit_packages
from tfenv.solve.model import Candidate, Evaluation, Remark, Target
from tfenv.solve.project_notes import changes_for
from tfenv.solve.toolchain import toolchain_specs

WITH_LAYER = " with the TensorFlow 1 layer"


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """The first platform's plan. ``others`` holds one for each further platform."""

    request: Request
    target: Target
    candidate: Candidate
    warnings: tuple[Remark, ...]
    passed_over: tuple[Evaluation, ...]
    others: tuple["Plan", ...] = ()

    @property
    def platforms(self) -> tuple["Plan", ...]:
        return (self, *self.others)

    @property
    def targets(self) -> list[Target]:
        return [plan.target for plan in self.platforms]

    # The name under which the first release gave it.
    situation = property(lambda self: self.target)

    @property
    def headline(self) -> str:
        candidate = self.candidate
        if cuda := candidate.cuda:
            cudnn = line_of(cuda.cudnn) if cuda.cudnn.release[1:] else cuda.cudnn
            device = f"CUDA {line_of(cuda.cuda)}, cuDNN {cudnn}"
        else:
            device = self.target.plugin_device.title if self.target.plugin_device else "CPU only"
        if self.is_provisional:
            return f"TensorFlow not yet known (at most {candidate.release.version})"
        layer = WITH_LAYER if self.target.tf1 else ""
        return f"TensorFlow {candidate.release.version}{layer}, Python {candidate.python}, {device}"

    @property
    def channels(self) -> tuple[str, ...]:
        """A conda build's own channel goes first, so that its dependencies come from there."""
        origin, given = self.candidate.build.conda, self.request.spec.channels
        return tuple(sorted(given, key=lambda name: not origin or name != origin.channel))

    @property
    def fit(self) -> Fit:
        candidate = self.candidate
        fit = fit_packages(candidate.release, candidate.build, candidate.python, self.target)
        if beside := candidate.beside:
            fit.limits.append(f"{beside.package}{beside.versions}")
            pinned = self.target.wanted(candidate.python)[beside.package].versions
            if specifier(beside.versions).is_disjoint(pinned):
                fit.loosened.add(beside.package)
        return fit

    @property
    def needs(self) -> list[Dependency]:
        """The added packages, without the pins that this release has no room for."""
        loosened, spec = self.fit.loosened, self.target.spec
        needs = []
        for need in spec.needs:
            if applies_on(need.text, self.target.platform, self.candidate.python):
                gives_way = need.name in loosened and not spec.is_firm(need)
                needs.append(need._replace(text=unpinned(need.text)) if gives_way else need)
        return needs

    @property
    def is_provisional(self) -> bool:
        """Whether a project leaves the release to its packages, which only locking can ask."""
        report, facts = self.request.import_report, self.target.facts
        spec = self.request.spec
        is_asked = spec.tensorflow is not None and not spec.cited("tensorflow")
        is_silent = report and not report.says_release and not is_asked
        paired = self.target.wanted(self.candidate.python).keys() & self.target.matrix.companions
        is_open = not (
            self.target.tf1 or facts.release or facts.ceiling or facts.surveyed or paired
        )
        return bool(is_silent and is_open and self.request.spec.imported)

    @property
    def changes(self) -> list[Adjustment]:
        """What --from changed, and why."""
        if not self.request.import_report:
            return []

        about = self.target.platform, self.candidate.python
        unmet = [need for need in self.request.spec.imported if not applies_on(need.text, *about)]
        return list(changes_for(self.request.import_report, self.candidate, unmet))

    @property
    def gaps(self) -> list[Gap]:
        """For each of the project's files that will not run, the first reason.

        With the TensorFlow 1 layer, every use that it does not cover.
        """
        report = self.request.import_report
        if not report or self.is_provisional:
            return []
        if tf1 := self.target.tf1:
            others = (gap for gap in report.gaps if gap.lines is None)
            return [*report.layer_gaps(tf1.keras.version if tf1.keras else None), *others]
        return report.gaps_on(self.candidate.release.line)

    @property
    def age(self) -> str | None:
        """Packages from before the release may not work with it, or with its Python."""
        spec = self.request.spec
        return (
            max(spec.age, self.candidate.release.released) if spec.age and not spec.as_of else None
        )

    @property
    def own_conda(self) -> list[str]:
        if self.request.spec.venv:
            return []
        candidate, specs = self.candidate, [self._python_spec(), "pip"]
        if origin := candidate.build.conda:
            specs += [candidate.requirement, *origin.also]
        return specs + [spec for library in candidate.libraries for spec in library.conda]

    @property
    def conda(self) -> list[str]:
        added = (need.text for need in self.needs if need.text.startswith(CONDA))
        specs = dict.fromkeys([*self.toolchain, *(text.removeprefix(CONDA) for text in added)])
        return [*self.own_conda, *specs]

    @property
    def toolchain(self) -> list[str]:
        return toolchain_specs(self.candidate, self.target)

    @property
    def own_pip(self) -> list[str]:
        candidate = self.candidate
        requirements = [] if candidate.build.conda else [candidate.requirement]
        if plugin := self.target.plugin_for(candidate.release):
            requirements.append(plugin.requirement)
        requirements += self.target.tf1.requirements if self.target.tf1 else ()
        requirements += [pin for library in candidate.libraries for pin in library.pip]
        return [*requirements, *self.limits("add"), *["pip"] * self.request.spec.venv]

    @property
    def pip(self) -> list[str]:
        added = (need.text for need in self.needs if not need.text.startswith(CONDA))
        return list(dict.fromkeys([*self.own_pip, *added]))

    def limits(self, role: str) -> list[str]:
        """The matrix's limits on the wheels that have this role, as requirements."""
        if role == "cap" and "packages" in self.request.spec.ignore_rules:
            return []
        limits = self.candidate.release.limits_for(self.candidate.python)
        own = [f"{limit.package}{limit.versions}" for limit in limits if limit.role == role]
        paired = {"cap": self.fit.limits, "add": self.fit.adds}.get(role, [])
        return list(dict.fromkeys([*([] if self.candidate.build.conda else own), *paired]))

    @property
    def download_megabytes(self) -> int:
        """Without added packages. The wheel and its libraries stand in for sizes not known."""
        candidate, others = self.candidate, self.target.matrix.other_megabytes
        sizes = [[candidate.build.megabytes, *(lib.megabytes for lib in candidate.libraries)]]
        if None in sizes[0]:
            alike = (b for b in candidate.release.builds if bool(b.cuda) == bool(candidate.cuda))
            wheel = next(alike)
            libraries = wheel.cuda.sets[0].members if wheel.cuda else ()
            sizes.append([wheel.megabytes, *(library.megabytes for library in libraries)])
        others += self.target.tf1.layer.megabytes if self.target.tf1 else 0
        return others + max(sum(filter(None, each)) for each in sizes)

    def to_json(self) -> dict[str, Any]:
        cuda, import_report = self.candidate.cuda, self.request.import_report
        changes = [Remark("project", "note", str(change)) for change in self.changes]
        content = {
            "ok": True,
            "name": self.request.name,
            "platform": str(self.target.platform),
            "tensorflow": str(self.candidate.release.version),
            "python": str(self.candidate.python),
            "accelerator": self.target.accelerator,
            "cuda": text_or_none(cuda and cuda.cuda),
            "cudnn": text_or_none(cuda and cuda.cudnn),
            "source": self.candidate.build.source,
            "channels": list(self.channels),
            "conda": self.conda,
            "pip": self.pip,
            "constraints": self.limits("cap"),
            "tf1_layer": self.target.tf1 and self.target.tf1.to_json(),
            "age": self.age,
            "download_megabytes": self.download_megabytes,
            "warnings": [remark._asdict() for remark in (*self.warnings, *changes)],
            "rejected": [
                each.objection.as_rejection(each.release.version) for each in self.passed_over
            ],
            "other_platforms": [plan.to_json() for plan in self.others],
            "project": import_report.to_json(self.changes, self.gaps) if import_report else None,
        }
        if self.is_provisional:
            own = self.own_pip
            added = [text for text in self.pip if text not in own]
            unknown = dict.fromkeys(("tensorflow", "cuda", "cudnn"))
            content |= {**unknown, "pip": added, "newest_possible": content["tensorflow"]}
        return content

    def _python_spec(self) -> str:
        line, wanted = self.candidate.python, self.target.spec.python
        if wanted is None or patches_of(line).is_subset(specifier(wanted)):
            return f"python={line}"
        return f"python={wanted}" if wanted[0].isdigit() else f"python {line}.*,{wanted}"
