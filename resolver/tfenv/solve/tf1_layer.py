"""When the TensorFlow 1 layer is taken, and what is then asked of its base build."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfenv.base.errors import BadInput
from tfenv.base.requirements import Dependency, from_index
from tfenv.base.values import either, line_of
from tfenv.matrix.model import Release
from tfenv.matrix.tf1 import StandaloneKeras, Tf1Layer, load_tf1_layer
from tfenv.request.spec import ADDED, Spec
from tfenv.solve.least_move import least_move
from tfenv.solve.model import Evaluation, LayerChoice, Remark, Target
from tfenv.solve.ranking import choose

_WHAT_DIFFERS = (
    "Results are those of {version} up to rounding, but random numbers differ unless an operation "
    "has its own seed, and NumPy is 1.20 or later."
)


def with_layer_if_wanted(target: Target) -> Target:
    """The real TensorFlow 1 is preferred wherever it can drive the GPU."""
    if target.spec.tf1_layer is True:
        return _layered(target, is_asked=True)
    is_possible = target.spec.tf1_layer == "auto" and target.uses_cuda and not target.spec.wheel
    if not (is_possible and _needs_tensorflow_1(target)) or _drives(target, "<2"):
        return target
    base = load_tf1_layer(target.matrix.folder).base
    if not _drives(target, str(base)):
        return target
    layered = _layered(target, is_asked=False)
    # A project that only leans to 1.x is better served by a real 2.x than by a refusal.
    return layered if _has_solution(layered) or not _has_solution(target) else target


def layer_remarks(chosen: Evaluation, target: Target) -> list[Remark]:
    if not target.tf1:
        return []
    is_card_too_new = any(remark.code == "cudnn-supports-gpu" for remark in chosen.remarks)
    limit = Remark("tf1-layer-cudnn", "risk", target.tf1.layer.on_later_cards)
    return [*target.tf1.remarks, *([limit] if is_card_too_new else [])]


def _needs_tensorflow_1(target: Target) -> bool:
    spec, ceiling = target.spec, target.facts.ceiling
    newest = max(filter(spec.allows_release, target.matrix.releases))
    preferred = Version(spec.preferred_tensorflow or str(newest))
    return any(each.major == 1 for each in (newest, preferred, ceiling[0] if ceiling else newest))


def _drives(target: Target, releases: str) -> bool:
    """Whether one of them works on the machines, whatever else is asked for."""
    spec = target.spec
    bare = Spec(tensorflow=releases, channels=spec.channels, ignore_rules=spec.ignore_rules)
    return bool(choose(Target(target.matrix, bare, *target[2:5]))[0])


def _has_solution(target: Target) -> bool:
    best, rejected = choose(target)
    return bool(best or least_move(target, rejected))


def _layered(target: Target, is_asked: bool) -> Target:
    layer, spec = load_tf1_layer(target.matrix.folder), target.spec
    _require_base(layer, target)
    keras_needs = [need for need in (*spec.needs, *target.facts.implied) if need.name == "keras"]
    keras = _keras_for(keras_needs, layer, spec)
    settled = [
        need
        for need in spec.needs
        if need.name in layer.base_packages
        and (keras if need.name == "keras" else need.origin != ADDED)
    ]
    is_projects_python = bool(spec.least_move and spec.cited("python"))
    moves_python = is_projects_python and not any(map(spec.allows_python, layer.pythons))
    on_base = replace(
        _without(spec, settled),
        tensorflow=str(layer.base),
        preferred_tensorflow=None,
        python=None if moves_python else spec.python,
        preferred_python=None,
        origins=tuple(pair for pair in spec.origins if pair[0] != "tensorflow"),
    )
    texts = [_announcement(layer, target, is_asked), *_moves(settled, keras)]
    if moves_python:
        asked = f"Python {spec.python}{spec.cited('python')}"
        texts.append(f"{asked} becomes {layer.pythons[0]}, the oldest that the layer has.")
    remarks = tuple(Remark("tf1-layer", "note", text) for text in texts)
    choice = LayerChoice(layer, _base_release(layer, target), keras, remarks)
    return target._replace(spec=on_base, tf1=choice)


def _require_base(layer: Tf1Layer, target: Target) -> None:
    spec, runs_on = target.spec, f"The TensorFlow 1 layer runs on TensorFlow {layer.base}"
    if spec.wheel:
        raise BadInput("bad-flag", f"{runs_on}, and not on another wheel.", ["Add --wheel none."])
    allowed = filter(spec.allows_release, target.matrix.releases)
    if not any(each.major == 1 or each == layer.base for each in allowed):
        message = f"{runs_on}, and not on {spec.tensorflow}{spec.cited('tensorflow')}."
        raise BadInput("bad-flag", message, ["Add --tf 1.15, or --no-tf1-layer."])


def _keras_for(needs: Sequence[Dependency], layer: Tf1Layer, spec: Spec) -> StandaloneKeras | None:
    """That of the project's day. A pin outside the layer's range moves to its end, if it may."""
    fitting = list(layer.keras)
    for need in sorted(needs, key=lambda need: (need.origin != ADDED, need in spec.inferred)):
        versions = parsed.specifier if (parsed := from_index(need.text)) else None
        if versions is not None and (
            kept := [each for each in fitting if each.version in versions]
        ):
            fitting = kept
        elif versions is None or (
            need in spec.needs and spec.is_firm(need) and not spec.may_move(need)
        ):
            return None
        else:
            is_older = not versions.is_disjoint(SpecifierSet(f"<{fitting[0].version}"))
            fitting = fitting[:1] if is_older else fitting[-1:]
    in_time = [each for each in fitting if each.published <= (spec.age or each.published)]
    return (in_time or fitting[:1])[-1] if needs else None


def _without(spec: Spec, settled: Sequence[Dependency]) -> Spec:
    names = {need.name for need in settled}
    return replace(
        spec,
        packages=tuple(text for text in spec.packages if Dependency(text, ADDED) not in settled),
        imported=tuple(need for need in spec.imported if need.name not in names),
        inferred=tuple(need for need in spec.inferred if need.name not in names),
    )


def _base_release(layer: Tf1Layer, target: Target) -> Release:
    """Only its wheels were tried, and a project's packages may be as old as the layer's API."""
    release = target.matrix.releases[layer.base]
    wheels = (build for build in release.builds if not build.conda)
    return replace(
        release,
        released=target.matrix.releases[layer.version].released,
        preferred_python=layer.pythons[0],
        builds=tuple(
            build._replace(pythons=tuple(p for p in build.pythons if p in layer.pythons))
            for build in wheels
        ),
        limits=(*release.limits, *layer.caps),
    )


def _announcement(layer: Tf1Layer, target: Target, is_asked: bool) -> str:
    line = line_of(layer.version)
    gives = f"the TensorFlow 1 layer gives the API of {line} on TensorFlow {layer.base}"
    differs = _WHAT_DIFFERS.format(version=line)
    if is_asked:
        return f"As asked, {gives}. {differs}"
    cards = either(
        list(dict.fromkeys(gpu.name for m in target.machines for gpu in m.used_gpus)), "and"
    )
    why = f"The project is for TensorFlow 1, and no build of that can drive {cards}"
    return f"{why}. So {gives}. {differs} --no-tf1-layer leaves it out."


def _moves(settled: Sequence[Dependency], keras: StandaloneKeras | None) -> Iterator[str]:
    for need in settled:
        versions = parsed.specifier if (parsed := from_index(need.text)) else SpecifierSet()
        if need.name != "keras" and versions:
            yield f"{need} becomes the version that goes with the layer's base."
        elif need.name == "keras" and keras and keras.version not in versions:
            yield f"{need} becomes {keras.version}, the nearest that the layer has."
