"""Rules about the system, the Python, the channels and the added packages."""

import fnmatch
from collections.abc import Iterator

from tfenv.matrix.model import is_known_as, is_unconfirmed
from tfenv.matrix.spans import span_text
from tfenv.requirements import CONDA
from tfenv.solve.candidates import offered_builds, pythons_of, unsolved_builds
from tfenv.solve.companions import fit_packages, has_keras_3
from tfenv.solve.model import Candidate, Level, Situation
from tfenv.values import either

Findings = Iterator[tuple[Level, str]]


def python(candidate: Candidate, situation: Situation) -> Findings:
    if not situation.wish.allows_python(candidate.python):
        pythons = pythons_of(candidate.release, candidate.build, situation)
        span = span_text(pythons, situation.matrix.pythons)
        name, wish = situation.tensorflow_text(candidate.release), situation.wish
        asked = f"{wish.python}{wish.cited('python')}"
        yield "reject", f"{name} installs with Python {span}, not {asked}."


def glibc(candidate: Candidate, situation: Situation) -> Findings:
    needs = [(f"TensorFlow {candidate.release.version}", candidate.build.glibc)]
    needs += [(library.name, library.glibc) for library in candidate.libraries]
    oldest = situation.oldest_glibc
    for name, floor in needs:
        if oldest and floor and oldest < floor:
            yield "reject", f"{name} needs glibc {floor}, and the machine has {oldest}."
            return


def avx(candidate: Candidate, situation: Situation) -> Findings:
    if candidate.release.needs_avx and any(m.avx is False for m in situation.machines):
        name = f"TensorFlow {candidate.release.version}"
        if candidate.build.conda:
            yield "risk", f"It is not confirmed that conda's {name} runs without AVX."
        else:
            yield "reject", f"The wheel of {name} needs a processor with AVX, and this has none."


def published(candidate: Candidate, situation: Situation) -> Findings:
    release = candidate.release
    if offered_builds(release, candidate.build, candidate.python, situation) != []:
        return
    where = either(situation.wish.channels)
    see = f"`tfenv matrix builds {release.version}` lists what there is"
    failed = unsolved_builds(release, situation)
    if fnmatch.filter(failed, str(candidate.conda_build)):
        depends = f"What {candidate.requirement} depends on"
        yield "reject", f"{depends} cannot be had from {where}; {see}."
    else:
        yield "reject", f"There is no {candidate.requirement} in {where}; {see}."


def channel(candidate: Candidate, situation: Situation) -> Findings:
    terms, given = situation.matrix.channel_terms, situation.wish.channels
    for package, channels in candidate.conda_origins():
        if set(channels) & set(given):
            continue
        where = f"{package} comes from {either(channels)}"
        if unknown := [name for name in given if name not in terms]:
            if candidate.build.conda and situation.wish.source != "conda":
                yield "reject", f"{where}, which needs -c {channels[0]}."
                return
            yield "risk", f"{where}; it is not known to be in {either(unknown)}."
        else:
            licence = f" {terms[channels[0]]}." if terms[channels[0]] else ""
            yield "reject", f"{where}, which needs -c {channels[0]}.{licence}"
        return


def packages(candidate: Candidate, situation: Situation) -> Findings:
    release, known = candidate.release, situation.known
    yield from fit_packages(release, candidate.build, candidate.python, situation).findings
    if known.ceiling and release.version > known.ceiling[0]:
        yield "reject", known.ceiling[1]


def wheels(candidate: Candidate, situation: Situation) -> Findings:
    for need, pythons in situation.known.wheel_pythons:
        if candidate.python not in pythons:
            has = f"{need} has wheels for Python {span_text(pythons, situation.matrix.pythons)}"
            yield "risk", f"{has}, and would have to be compiled for {candidate.python}."


def keras(candidate: Candidate, situation: Situation) -> Findings:
    has_3, name = has_keras_3(candidate.release, situation), candidate.release.version
    if situation.wish.keras == "3" and not has_3:
        yield "reject", f"In TensorFlow {name}, tf.keras is Keras 2."
    elif situation.wish.keras == "2" and has_3:
        yield "note", "tf.keras is Keras 2, through tf-keras. `import keras` still gives Keras 3."


def as_of(candidate: Candidate, situation: Situation) -> Findings:
    release, date = candidate.release, situation.wish.as_of
    if date and release.published > date:
        name = situation.tensorflow_text(release)
        yield "reject", f"{name} came out on {release.published}, after {date}."


def venv(candidate: Candidate, situation: Situation) -> Findings:
    if not situation.wish.venv:
        return
    name, installed = f"TensorFlow {candidate.release.version}", situation.known.installed
    added = [need.text for need in situation.wish.needs if need.text.startswith(CONDA)]
    if specs := [spec for spec, _ in candidate.conda_origins()] + added:
        yield "reject", f"{name} needs {either(specs[:3], 'and')} from conda, so not --venv."
    elif installed is not None and candidate.python not in installed:
        pythons = pythons_of(candidate.release, candidate.build, situation)
        allowed = [python for python in pythons if situation.wish.allows_python(python)]
        span = span_text(allowed or pythons, situation.matrix.pythons)
        has = either([str(python) for python in installed], "and") or "none"
        yield "reject", f"{name} needs Python {span} for --venv, and this machine has {has}."


def evidence(candidate: Candidate, situation: Situation) -> Findings:
    doubtful = [
        either(library.conda or library.pip, "and")
        for library in candidate.libraries
        if is_unconfirmed(library.evidence) or situation.platform in library.unconfirmed_on
    ]
    if is_unconfirmed(candidate.build.evidence):
        doubtful.insert(0, candidate.requirement)
    if doubtful:
        packages = either(doubtful, "and")
        yield "risk", f"It is not confirmed that {situation.platform} has {packages}."
    name = f"TensorFlow {candidate.release.version}"
    if is_known_as("derived", candidate.build.evidence):
        yield "risk", f"What tfenv knows of {name} is derived from its wheels, and untested."
    if candidate.build.cuda and is_unconfirmed(candidate.build.cuda.code.evidence):
        yield "risk", "The wheel does not say which GPUs it has code for."
    plugin = candidate.release.metal
    if situation.accelerator == "metal" and plugin and is_unconfirmed(plugin.evidence):
        yield "risk", f"It is not confirmed that {plugin.requirement} works with {name}."


def metal(candidate: Candidate, situation: Situation) -> Findings:
    plugin = candidate.release.metal
    if situation.accelerator == "metal" and plugin and plugin.warning:
        yield "note", f"{plugin.warning}."
