"""What the flags change in a spec."""

import os
from dataclasses import replace
from pathlib import Path

from tfenv.base.errors import BadInput, did_you_mean, quote
from tfenv.base.processes import run_program
from tfenv.base.requirements import package_key, package_name
from tfenv.matrix.model import Matrix
from tfenv.matrix.tf1 import load_tf1_layer
from tfenv.request import spec as parts
from tfenv.request.options import Options
from tfenv.request.spec import Spec


def updated_spec(spec: Spec, options: Options, root: Path, matrix: Matrix) -> Spec:
    if options.age is not None and options.as_of is not None:
        raise BadInput("bad-flag", "Give --age or --as-of, not both.")
    if options.tf is not None:
        tensorflow = parts.parse_tensorflow(options.tf, matrix)
        spec = replace(spec, tensorflow=tensorflow, preferred_tensorflow=None)
    if options.python is not None:
        spec = replace(
            spec, python=parts.parse_python(options.python, matrix), preferred_python=None
        )
    if options.keras is not None:
        spec = replace(spec, keras=parts.parse_keras(options.keras))
    if options.as_of is not None:
        spec = replace(spec, as_of=_date(options, root), age=None, preferred_tensorflow=None)
    if options.age is not None:
        spec = _with_age(spec, options.age.strip().lower(), matrix)
    if options.loosen is not None and spec.least_move is not None:
        spec = replace(spec, least_move=options.loosen)
    if options.tf1_layer is not None:
        spec = replace(spec, tf1_layer=options.tf1_layer)
    elif spec.tf1_layer == "auto" and _rules_out_the_layer(spec, options, matrix):
        spec = replace(spec, tf1_layer=None)
    if options.wheel is not None:
        spec = replace(spec, wheel=_wheel_location(options.wheel, root))
    channels = tuple(dict.fromkeys(parts.parse_channel(text) for text in options.channels))
    return replace(
        _with_packages(spec, options, root),
        cpu=spec.cpu if options.cpu is None else options.cpu,
        custom_ops=spec.custom_ops if options.custom_ops is None else options.custom_ops,
        venv=spec.venv if options.venv is None else options.venv,
        loosen=spec.loosen if options.loosen is None else options.loosen,
        source=spec.source if options.source is None else parts.parse_source(options.source),
        channels=channels or spec.channels,
        ignore_rules=tuple(dict.fromkeys([*spec.ignore_rules, *options.ignore_rules])),
    )


def _rules_out_the_layer(spec: Spec, options: Options, matrix: Matrix) -> bool:
    """A flag asks for the real release, or for a Python that the layer does not have."""
    if options.tf is not None or options.python is None:
        return options.tf is not None
    return not any(map(spec.allows_python, load_tf1_layer(matrix.folder).pythons))


def _with_age(spec: Spec, text: str, matrix: Matrix) -> Spec:
    """The release of that day becomes the first choice."""
    if text == "none":
        return replace(spec, age=None, preferred_tensorflow=None)
    age, releases = parts.parse_date(text), list(matrix.releases.values())
    in_time = [release for release in releases if release.released <= age] or releases[:1]
    newest = max(in_time, key=lambda release: release.released)
    return replace(spec, age=age, as_of=None, preferred_tensorflow=str(newest.line))


def _with_packages(spec: Spec, options: Options, root: Path) -> Spec:
    added = [parts.parse_package(text) for text in options.with_packages]
    for path in (text for text in added if text.startswith(".")):
        if not os.path.exists(root / path):
            raise BadInput("unreadable-file", f"--with {quote(path)}: there is no such path.")
    places = [*spec.indexes, *spec.find_links]
    listed = [
        *map(package_name, [*spec.packages, *added]),
        *(need.name for need in (*spec.imported, *spec.inferred)),
    ]
    for name in options.without:
        if name not in places and package_name(name) not in listed:
            message = f"--without {quote(name)}: that is not one of the added packages."
            raise BadInput("unknown-package", message, did_you_mean(name, listed))
    replaced = {package_key(package) for package in added}
    removed = {package_key(name) for name in options.without if name not in places}
    kept = [p for p in spec.packages if p in added or package_key(p) not in replaced]

    def stays(text: str) -> bool:
        return removed.isdisjoint((package_name(text), package_key(text)))

    return replace(
        spec,
        packages=tuple(filter(stays, dict.fromkeys([*kept, *added]))),
        imported=tuple(need for need in spec.imported if stays(need.text)),
        inferred=tuple(need for need in spec.inferred if stays(need.text)),
        indexes=tuple(place for place in spec.indexes if place not in options.without),
        find_links=tuple(place for place in spec.find_links if place not in options.without),
    )


def _date(options: Options, root: Path) -> str | None:
    text = str(options.as_of).strip().lower()
    if text != "git":
        return None if text == "none" else parts.parse_date(text)
    place = root / os.path.expanduser(next(iter(options.from_paths), "."))
    # A repository's own settings can make git run a program to check signatures.
    command = ["git", "-c", "log.showSignature=false", "log", "-1", "--format=%cd", "--date=short"]
    try:
        finished = run_program(command, cwd=place if place.is_dir() else place.parent, timeout=30)
    except OSError:
        raise BadInput("bad-flag", "--as-of git needs git.", ["Give the date instead."]) from None
    if finished.status or not finished.output.strip():
        message = "--as-of git: the project is not in a git repository with a commit."
        raise BadInput("bad-flag", message, ["Give the date instead, like 2021-06-30."])
    return parts.parse_date(finished.output.strip())


def _wheel_location(text: str, root: Path) -> str | None:
    if text == "none":
        return None
    if "://" not in text:
        try:
            text = Path(os.path.relpath(root / os.path.expanduser(text), root)).as_posix()
        except ValueError:
            raise BadInput("bad-wheel", "The wheel must be on the project's drive.") from None
    return parts.parse_wheel(text)
