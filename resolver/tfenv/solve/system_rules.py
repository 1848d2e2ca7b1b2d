"""Rules about the system, the Python, the channels and the added packages."""

import fnmatch
from collections.abc import Iterator

from tfenv.base.requirements import CONDA
from tfenv.base.values import either
from tfenv.matrix.model import is_known_as, is_unconfirmed
from tfenv.matrix.spans import span_text
from tfenv.solve.candidates import offered_builds, pythons_of, unsolved_builds
from tfenv.solve.companions import fit_packages, has_keras_3
from tfenv.solve.model import Candidate, Level, Target

Outcomes = Iterator[tuple[Level, str]]


def python(candidate: Candidate, target: Target) -> Outcomes:
    if not target.spec.allows_python(candidate.python):
        pythons = pythons_of(candidate.release, candidate.build, target)
        span = span_text(pythons, target.matrix.pythons)
        name, spec = target.tensorflow_text(candidate.release), target.spec
        asked = f"{spec.python}{spec.cited('python')}"
        yield "reject", f"{name} installs with Python {span}, not {asked}."


def glibc(candidate: Candidate, target: Target) -> Outcomes:
    needs = [(f"TensorFlow {candidate.release.version}", candidate.build.glibc)]
    needs += [(library.name, library.glibc) for library in candidate.libraries]
    oldest = target.oldest_glibc
    for name, floor in needs:
        if oldest and floor and oldest < floor:
            yield "reject", f"{name} needs glibc {floor}, and the machine has {oldest}."
            return


def avx(candidate: Candidate, target: Target) -> Outcomes:
    if candidate.release.needs_avx and any(m.avx is False for m in target.machines):
        name = f"TensorFlow {candidate.release.version}"
        if candidate.build.conda:
            yield "risk", f"It is not confirmed that conda's {name} runs without AVX."
        else:
            yield "reject", f"The wheel of {name} needs a processor with AVX, and this has none."


def published(candidate: Candidate, target: Target) -> Outcomes:
    release = candidate.release
    if offered_builds(release, candidate.build, candidate.python, target) != []:
        return
    where = either(target.spec.channels)
    see = f"`tfenv matrix builds {release.version}` lists what there is"
    failed = unsolved_builds(release, target)
    if fnmatch.filter(failed, str(candidate.conda_build)):
        depends = f"What {candidate.requirement} depends on"
        yield "reject", f"{depends} cannot be had from {where}; {see}."
    else:
        yield "reject", f"There is no {candidate.requirement} in {where}; {see}."


def channel(candidate: Candidate, target: Target) -> Outcomes:
    terms, given = target.matrix.channel_terms, target.spec.channels
    for package, channels in candidate.conda_origins():
        if set(channels) & set(given):
            continue
        where = f"{package} comes from {either(channels)}"
        if unknown := [name for name in given if name not in terms]:
            if candidate.build.conda and target.spec.source != "conda":
                yield "reject", f"{where}, which needs -c {channels[0]}."
                return
            yield "risk", f"{where}; it is not known to be in {either(unknown)}."
        else:
            licence = f" {terms[channels[0]]}." if terms[channels[0]] else ""
            yield "reject", f"{where}, which needs -c {channels[0]}.{licence}"
        return


def packages(candidate: Candidate, target: Target) -> Outcomes:
    release, facts = candidate.release, target.facts
    yield from fit_packages(release, candidate.build, candidate.python, target).findings
    if target.tf1:
        yield from _beside_the_layer(candidate, target)
        return
    if facts.ceiling and release.version > facts.ceiling[0]:
        yield "reject", facts.ceiling[1]
    if release.line in facts.conflicting:
        yield "reject", f"The added packages conflict with TensorFlow {release.line}."


def _beside_the_layer(candidate: Candidate, target: Target) -> Outcomes:
    assert target.tf1 is not None
    layer, wanted = target.tf1.layer, target.wanted(candidate.python)
    for name in wanted.keys() & layer.compiled_companions:
        compiled = f"{wanted[name]} is compiled for one release"
        yield "reject", f"{compiled}, and does not load with the TensorFlow 1 layer."
    if "keras" in wanted:
        span = f"{layer.keras[0].version} to {layer.keras[-1].version}"
        yield "reject", f"The TensorFlow 1 layer has Keras {span}, not {wanted['keras']}."


def wheels(candidate: Candidate, target: Target) -> Outcomes:
    for need, pythons in target.facts.wheel_pythons:
        if candidate.python not in pythons:
            has = f"{need} has wheels for Python {span_text(pythons, target.matrix.pythons)}"
            outcome = "move" if target.spec.may_move(need) else "be compiled"
            yield "risk", f"{has}, and would have to {outcome} for {candidate.python}."
    for name, pythons in target.facts.build_pythons:
        if candidate.python not in pythons:
            yield (
                "risk",
                f"The archive of {name} does not build on Python {candidate.python}.",
            )


def keras(candidate: Candidate, target: Target) -> Outcomes:
    has_3, name = has_keras_3(candidate.release, target), candidate.release.version
    if target.spec.keras == "3" and not has_3:
        yield "reject", f"In TensorFlow {name}, tf.keras is Keras 2."
    elif target.spec.keras == "2" and has_3:
        yield "note", "tf.keras is Keras 2, through tf-keras. `import keras` still gives Keras 3."


def as_of(candidate: Candidate, target: Target) -> Outcomes:
    release, date = candidate.release, target.spec.as_of
    if date and release.published > date:
        name = target.tensorflow_text(release)
        yield "reject", f"{name} came out on {release.published}, after {date}."


def venv(candidate: Candidate, target: Target) -> Outcomes:
    if not target.spec.venv:
        return
    name, installed = f"TensorFlow {candidate.release.version}", target.facts.installed
    added = [need.text for need in target.spec.needs if need.text.startswith(CONDA)]
    if specs := [spec for spec, _ in candidate.conda_origins()] + added:
        yield "reject", f"{name} needs {either(specs[:3], 'and')} from conda, so not --venv."
    elif installed is not None and candidate.python not in installed:
        pythons = pythons_of(candidate.release, candidate.build, target)
        allowed = [python for python in pythons if target.spec.allows_python(python)]
        span = span_text(allowed or pythons, target.matrix.pythons)
        has = either([str(python) for python in installed], "and") or "none"
        yield "reject", f"{name} needs Python {span} for --venv, and this machine has {has}."


def evidence(candidate: Candidate, target: Target) -> Outcomes:
    doubtful = [
        either(library.conda or library.pip, "and")
        for library in candidate.libraries
        if is_unconfirmed(library.evidence) or target.platform in library.unconfirmed_on
    ]
    if is_unconfirmed(candidate.build.evidence):
        doubtful.insert(0, candidate.requirement)
    if doubtful:
        packages = either(doubtful, "and")
        yield "risk", f"It is not confirmed that {target.platform} has {packages}."
    name = f"TensorFlow {candidate.release.version}"
    if is_known_as("derived", candidate.build.evidence):
        yield "risk", f"What tfenv knows of {name} is derived from its wheels, and untested."
    if candidate.build.cuda and is_unconfirmed(candidate.build.cuda.code.evidence):
        yield "risk", "The wheel does not say which GPUs it has code for."
    plugin = target.plugin_for(candidate.release)
    if plugin and is_unconfirmed(plugin.evidence):
        yield "risk", f"It is not confirmed that {plugin.requirement} works with {name}."


def metal(candidate: Candidate, target: Target) -> Outcomes:
    plugin = target.plugin_for(candidate.release)
    if plugin and plugin.warning:
        yield "note", f"{plugin.warning}."
