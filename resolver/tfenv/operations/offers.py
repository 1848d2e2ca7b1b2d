"""What would work, after a refusal. Each offer has been planned, with the flags that it shows."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from tfenv.errors import Hint, NoSolution, TfenvError
from tfenv.request.gather import Inputs
from tfenv.request.options import Options
from tfenv.requirements import package_name, unpinned
from tfenv.solve.advice import better_with_driver
from tfenv.solve.model import Judged, Known, Situation
from tfenv.solve.plan import Plan
from tfenv.solve.ranking import judge_wished
from tfenv.solve.solver import Refusal, solve
from tfenv.values import Platform

# Each entry holds alternatives, of which the first that plans is offered. "{}" is the release.
Alternatives = list[tuple[str, Options]]


def offers(
    error: NoSolution, options: Options, inputs: Inputs, known: Mapping[Platform, Known]
) -> list[Hint]:
    # What the channels lack stays missing, whatever the flags.
    known = {
        platform: Known(offered=each.offered, unsolved=each.unsolved, installed=each.installed)
        for platform, each in known.items()
    }
    groups = list(_changes(error, options)) if isinstance(error, Refusal) else []
    cpu = replace(options, cpu=True)
    groups.append([("TensorFlow {} on the CPU", changed) for changed in _loosened(cpu)])
    hints: dict[str, Hint] = {}
    for alternatives in groups:
        for text, changed in alternatives:
            if alternatives is groups[-1] and hints and _is_no_gpu_matter(error):
                break
            if plan := _attempt(changed, inputs, known):
                risk = ", at some risk" if any(w.level == "risk" for w in plan.warnings) else ""
                command = changed.command("plan")
                text = text.replace("{}", str(plan.candidate.release.version))
                hints.setdefault(command, Hint(text + risk + _porting(error, plan), command))
                break
    return [*hints.values(), *_elsewhere(error)]


def _porting(error: NoSolution, plan: Plan) -> str:
    """What the code will need, where the offer is a later line than the one that was refused."""
    if not isinstance(error, Refusal) or error.situation.wish.tensorflow is None:
        return ""
    from tfenv.projects.knowledge import load_knowledge

    old, new, account = error.miss.release.line, plan.candidate.release.line, plan.request.account
    steps = load_knowledge(plan.situation.matrix.folder).porting
    if not (crossed := [step.message for step in steps if old <= step.after < new]):
        return ""
    signs = [s for s in (account.signs if account else ()) if s.last and s.last < new]
    places = ", ".join(f"{sign.path} in {sign.origin}" for sign in signs[:4])
    return f", after porting: {'; '.join(crossed)}" + (f" (see {places})" if places else "")


def _elsewhere(error: NoSolution) -> list[Hint]:
    if not (isinstance(error, Refusal) and error.code == "cuda-too-old"):
        return []
    from tfenv.projects.knowledge import load_knowledge

    others = load_knowledge(error.situation.matrix.folder).elsewhere
    line = error.miss.release.line
    return [Hint(text) for other, text in others.items() if other.major == line.major]


def _is_no_gpu_matter(error: NoSolution) -> bool:
    on_cpu = isinstance(error, Refusal) and error.situation.accelerator == "cpu"
    return on_cpu or error.code in ("python", "packages", "source", "published", "as-of", "keras")


def _attempt(options: Options, inputs: Inputs, known: Mapping[Platform, Known]) -> Plan | None:
    try:
        request = inputs.request(options)
        return solve(inputs.matrix_for(request.wish, options), request, known)
    except TfenvError:
        return None


def _loosened(options: Options) -> list[Options]:
    """The options as they are, then with less and less of the wish."""
    any_python = replace(options, python="any")
    anything = replace(any_python, tf="any")
    return [
        options,
        any_python,
        replace(options, tf="any"),
        anything,
        replace(anything, source="auto"),
    ]


def _changes(refusal: Refusal, options: Options) -> Iterator[Alternatives]:
    miss, situation = refusal.miss, refusal.situation
    rules = {remark.code for remark in miss.at("reject")}
    yield from _other_wishes(miss, rules, situation, options)
    yield from _other_releases(miss, situation, options)
    if (better := better_with_driver(situation)) is not None:
        text = f"Install driver {better[1]} or later for TensorFlow {{}}"
        if any(m.driver and m.driver > better[1] for m in situation.machines):
            last = situation.matrix.newest_driver(situation.capabilities, "linux")
            text = f"Install a driver from {better[1]} to branch {last} for TensorFlow {{}}"
        yield [(text, replace(options, driver=str(better[1])))]
    if situation.platform is Platform.WINDOWS and situation.accelerator == "cuda":
        wsl2, floor = replace(options, platform="wsl2"), situation.matrix.wsl2_driver
        updated = f"TensorFlow {{}} under WSL2, with driver {floor} or later"
        yield [("TensorFlow {} under WSL2", wsl2), (updated, replace(wsl2, driver=str(floor)))]
    gpus = [gpu for machine in situation.machines for gpu in machine.gpus]
    if len({gpu.capability for gpu in gpus}) > 1:
        for capability in dict.fromkeys(gpu.capability for gpu in gpus):
            numbers = [n for n, gpu in enumerate(gpus) if gpu.capability == capability]
            without = replace(options, ignore_gpus=sorted({*options.ignore_gpus, *numbers}))
            yield [(f"TensorFlow {{}} without {gpus[numbers[0]]}", without)]


def _other_wishes(
    miss: Judged, rules: set[str], situation: Situation, options: Options
) -> Iterator[Alternatives]:
    candidate = miss.candidate
    if rules & {"source", "published", "channel"} and situation.wish.source != "auto":
        yield [("TensorFlow {} from another source", replace(options, source="auto"))]
    if "as-of" in rules or (situation.wish.as_of and not situation.wish.tensorflow):
        yield [("TensorFlow {}, with today's packages", replace(options, as_of="none"))]
    if "venv" in rules:
        yield [("TensorFlow {} in a conda environment", replace(options, venv=False))]
    if candidate is None:
        return
    if rules & {"packages", "frameworks"} and situation.wish.imported:
        yield [("TensorFlow {}, moving the pins that conflict", replace(options, loosen=True))]
    if "python" in rules:
        python = str(candidate.python)
        yield [(f"TensorFlow {{}} with Python {python}", replace(options, python=python))]
    for channel, terms in situation.matrix.channel_terms.items():
        if channel not in situation.wish.channels:
            text = f"TensorFlow {{}} from {channel}" + (f" ({terms})" if terms else "")
            yield [(text, replace(options, channels=[*situation.wish.channels, channel]))]
    if rules & {"packages", "frameworks"}:
        said = " ".join(remark.message for remark in miss.at("reject"))
        for need in [need for need in situation.wish.needs if str(need) in said][:3]:
            others = [p for p in options.with_packages if package_name(p) != need.name]
            changed = replace(options, with_packages=[*others, unpinned(need.text)])
            yield [(f"TensorFlow {{}} with the {need.name} that suits it", changed)]


def _other_releases(miss: Judged, situation: Situation, options: Options) -> Iterator[Alternatives]:
    """The nearest newer and the nearest older line that work, with this Python if any does."""
    own = situation.wish
    if own.imported and miss.objection.code not in ("packages", "frameworks"):
        # A project's other pins belong to the release that it is leaving.
        own, options = replace(own, loosen=True), replace(options, loosen=True)
    if own.as_of:
        own, options = replace(own, as_of=None), replace(options, as_of="none")
    for python in dict.fromkeys([own.python, None]):
        wish = replace(own, tensorflow=None, python=python)
        working = [judged for judged in judge_wished(situation._replace(wish=wish)) if judged.works]
        usable = [judged.release for judged in working if judged.is_safe] or [
            judged.release for judged in working
        ]
        if not usable:
            continue
        if python != situation.wish.python:
            options = replace(options, python="any")
        newer = [release for release in usable if release.version > miss.release.version]
        older = [release for release in usable if release.version < miss.release.version]
        for release in (*newer[-1:], *older[:1]):
            yield [("TensorFlow {}", replace(options, tf=str(release.line)))]
        return
