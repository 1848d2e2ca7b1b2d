"""tfenv.toml: what to install, and the machines to serve. People edit it, and flags update it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from tfenv.base.requirements import Dependency
from tfenv.base.tables import Table, read_toml
from tfenv.base.textfiles import encode_like, plain_spaces, read_text
from tfenv.base.values import parse_driver, parse_glibc, parse_platform, text_or_none
from tfenv.importer.model import file_of
from tfenv.machine.described import read_gpu
from tfenv.machine.gpu_names import parse_gpu
from tfenv.machine.model import USUAL_CPU_LEVEL, Gpu, Machine
from tfenv.matrix.model import Matrix
from tfenv.request import spec as parts
from tfenv.request.project import Project
from tfenv.request.spec import Request, Spec

FORMAT = 1
MOST_PACKAGES = 10_000
_BY_ORIGIN = {
    "imported": "What --from read. The next --from replaces it.",
    "inferred": "What --from worked out, under its evidence. These give way in a conflict.",
}
_HEADER = """\
# What to install, and the machines that it must run on. Edit it, then run `tfenv create`.
"""


def read_spec_file(path: Path, matrix: Matrix) -> Request:
    table = read_toml(path)
    if "format" in table:
        table.require_format(FORMAT)
    spec = Spec(
        tensorflow=table.optional("tensorflow", lambda text: parts.parse_tensorflow(text, matrix)),
        python=table.optional("python", lambda text: parts.parse_python(text, matrix)),
        packages=table.each("packages", parts.parse_package),
        imported=_read_by_origin(table, "imported"),
        inferred=_read_by_origin(table, "inferred"),
        age=table.optional("age", parts.parse_date),
        preferred_tensorflow=table.optional("preferred_tensorflow", parts.parse_line),
        preferred_python=table.optional("preferred_python", parts.parse_line),
        least_move=table.flag("least_move") if "least_move" in table else None,
        custom_ops=table.flag("custom_ops") if "custom_ops" in table else None,
        tf1_layer=_read_tf1_layer(table),
        constraints=table.each("constraints", parts.parse_package),
        loosen=table.flag("loosen"),
        keras=table.optional("keras", parts.parse_keras),
        as_of=table.optional("as_of", parts.parse_date),
        venv=table.flag("venv"),
        indexes=table.each("indexes", parts.parse_location),
        find_links=table.each("find_links", parts.parse_location),
        cpu=table.flag("cpu"),
        source=table.optional("source", parts.parse_source) or "auto",
        channels=table.each("channels", parts.parse_channel) or parts.DEFAULT_CHANNELS,
        wheel=table.optional("wheel", parts.parse_wheel),
        ignore_rules=table.each("ignore_rules", str),
    )
    if len(spec.needs) > MOST_PACKAGES:
        table.fail("packages", f"over the limit of {MOST_PACKAGES}")
    machines = tuple(_read_machine(row, matrix) for row in table.tables("machines"))
    table.finish()
    project, name = Project(path.parents[2]), path.parent.name
    return Request(project=project, name=name, spec=spec, machines=machines, matrix=matrix)


def render_spec_file(request: Request, path: Path) -> bytes | None:
    """The file's new content, with its comments, order and encoding. None if it says this."""
    import tomlkit

    saved = _content(read_spec_file(path, request.matrix)) if path.exists() else None
    content = _content(request)
    if content == saved:
        return None
    document = tomlkit.parse(_HEADER if saved is None else plain_spaces(read_text(path)))
    for key, value in content.items():
        if saved is not None and value == saved[key]:
            continue
        if key == "machines":
            document[key] = _machine_tables(value)
        elif value is None:
            document.pop(key, None)
        elif key in _BY_ORIGIN:
            document[key] = _table_by_origin(key, value)
        elif isinstance(value, list) and isinstance(document.get(key), list):
            _update_list(document[key], saved[key] if saved else [], value)
        else:
            document[key] = value
    return encode_like(tomlkit.dumps(document), path.read_bytes() if saved else b"")


def request_digest(request: Request) -> str:
    """Changes when the meaning does; comments, line ends and order do not count."""
    from hashlib import sha256

    content = _content(request)
    for machine in content["machines"]:
        cards = {(gpu["compute_capability"], "ignored" in gpu) for gpu in machine["gpus"]}
        if any("lacks_virtual_memory" in gpu for gpu in machine["gpus"]):
            machine["lacks_virtual_memory"] = True
        machine["gpus"] = sorted(cards)
        machine.pop("on", None)
    content["packages"] = [need.text for need in request.spec.needs]
    # Which file a package came from matters only where the project's pins may give way.
    content["imported"] = sorted(request.spec.packages) if request.spec.loosen else None
    content["inferred"] = sorted(need.text for need in request.spec.inferred)
    for key in ("packages", "ignore_rules", "machines"):
        content[key] = sorted({json.dumps(item, sort_keys=True) for item in content[key] or ()})
    stated = {key: value for key, value in content.items() if value}
    return sha256(json.dumps(stated, sort_keys=True).encode()).hexdigest()


def _read_tf1_layer(table: Table) -> bool | Literal["auto"] | None:
    if not table.holds_text("tf1_layer"):
        return table.flag("tf1_layer") if "tf1_layer" in table else None
    if table.get("tf1_layer", str) != "auto":
        table.fail("tf1_layer", 'expected true, false or "auto"')
    return "auto"


def _read_by_origin(table: Table, key: str) -> tuple[Dependency, ...]:
    if key not in table:
        return ()
    files = table.table(key)
    return tuple(
        Dependency(text, file) for file in files for text in files.each(file, parts.parse_package)
    )


def _read_machine(table: Table, matrix: Matrix) -> Machine:
    def gpu(row: Table) -> Gpu:
        found = read_gpu(row)
        known = found.capability or row.get("name", lambda n: parse_gpu(n, matrix.gpus)).capability
        return found._replace(capability=known)

    if table.holds_text("gpus"):
        gpus = table.each("gpus", lambda name: parse_gpu(name, matrix.gpus))
    else:
        gpus = tuple(gpu(row) for row in table.tables("gpus"))
    return Machine(
        platform=table.get("platform", parse_platform),
        glibc=table.optional("glibc", parse_glibc),
        avx=table.flag("avx") if "avx" in table else None,
        cpu_level=table.optional_count("cpu_level"),
        driver=table.optional("driver", parse_driver),
        gpus=gpus,
        on=table.optional("on", str),
    )


def _content(request: Request) -> dict[str, Any]:
    """Every key of the file, with None for those that are left out."""
    spec = request.spec
    return {
        "format": FORMAT,
        "tensorflow": spec.tensorflow,
        "python": spec.python,
        "wheel": spec.wheel,
        "keras": spec.keras,
        "as_of": spec.as_of,
        "age": spec.age,
        "preferred_tensorflow": spec.preferred_tensorflow,
        "preferred_python": spec.preferred_python,
        "custom_ops": spec.custom_ops,
        "tf1_layer": spec.tf1_layer,
        "venv": spec.venv or None,
        "cpu": spec.cpu or None,
        "source": None if spec.source == "auto" else spec.source,
        "channels": list(spec.channels),
        "packages": list(spec.packages),
        "constraints": list(spec.constraints) or None,
        "loosen": spec.loosen or None,
        "least_move": spec.least_move,
        "indexes": list(spec.indexes) or None,
        "find_links": list(spec.find_links) or None,
        "ignore_rules": list(spec.ignore_rules) or None,
        "machines": [_machine_content(machine) for machine in request.machines],
        "imported": _by_origin(spec.imported) or None,
        "inferred": _by_origin(spec.inferred) or None,
    }


def _by_origin(needs: Sequence[Dependency]) -> dict[str, list[str]]:
    """Without the numbers of lines, which change with every edit."""
    texts: dict[str, list[str]] = {}
    for need in needs:
        texts.setdefault(file_of(need.origin), []).append(need.text)
    return texts


def _machine_content(machine: Machine) -> dict[str, Any]:
    gpus = [
        {"name": gpu.name, "compute_capability": str(gpu.capability)}
        | ({"ignored": True} if gpu.ignored else {})
        | ({"lacks_virtual_memory": True} if gpu.lacks_virtual_memory else {})
        for gpu in machine.gpus
        if gpu.capability
    ]
    content = {
        "on": machine.on,
        "platform": str(machine.platform),
        "glibc": text_or_none(machine.glibc),
        "avx": False if machine.avx is False else None,
        "cpu_level": machine.cpu_level if machine.usable_cpu_level < USUAL_CPU_LEVEL else None,
        "driver": text_or_none(machine.driver),
        "gpus": gpus,
    }
    return {key: value for key, value in content.items() if value is not None}


def _machine_tables(machines: list[dict[str, Any]]) -> Any:
    import tomlkit

    tables = tomlkit.aot()
    for machine in machines:
        gpus = tomlkit.array()
        for gpu in machine["gpus"]:
            gpus.append(tomlkit.inline_table())
            gpus[-1].update(gpu)
        tables.append(tomlkit.item({**machine, "gpus": gpus.multiline(bool(gpus))}))
    return tables


def _table_by_origin(key: str, imported: dict[str, list[str]]) -> Any:
    import tomlkit

    lines = [f"# {_BY_ORIGIN[key]}"]
    for file, texts in imported.items():
        entries = (f"  {tomlkit.string(text).as_string()}," for text in texts)
        lines += [f"{tomlkit.string(file).as_string()} = [", *entries, "]"]
    # Parsed, since tomlkit takes quadratic time to build a long list.
    return tomlkit.parse("\n".join([f"[{key}]", *lines, ""]))[key]


def _update_list(written: Any, old: list[str], new: list[str]) -> None:
    """Edits the list in place, so that comments beside the entries that stay are kept."""
    if len(written) != len(old):
        written.clear()
        old = []
    kept = [item for item in old if item in new]
    if kept != new[: len(kept)]:
        kept = []
    for index in reversed(range(len(old))):
        if old[index] not in kept:
            del written[index]
    written.extend(new[len(kept) :])
