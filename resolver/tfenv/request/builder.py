"""Joining the flags, tfenv.toml, a project's files and the machines into one request."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.version import Version

from tfenv.base.errors import BadInput
from tfenv.base.values import Platform
from tfenv.importer.model import ImportReport
from tfenv.machine.model import Machine
from tfenv.matrix.model import Matrix
from tfenv.request.machine_flags import MachineReader
from tfenv.request.options import Options
from tfenv.request.project import Project
from tfenv.request.spec import CHECKED, Request, Spec, parse_keras, parse_tensorflow
from tfenv.request.spec_flags import updated_spec

if TYPE_CHECKING:
    from tfenv.importer.importer import Importer


class RequestBuilder:
    """Reads a project's files once, however many sets of flags are tried."""

    def __init__(self, project: Project, matrix: Matrix, machines: MachineReader) -> None:
        self._project, self._matrix, self._machines = project, matrix, machines
        self._importer = cache(self._read_project)

    def build(self, options: Options, saved: Request | None) -> Request:
        """The flags, applied to what tfenv.toml holds."""
        name = self._project.choose(options.name)
        machines = self._machines.read(options, saved.machines if saved else ())
        spec, import_report = saved.spec if saved else Spec(), None
        if options.from_paths:
            spec, import_report = self._with_project(spec, options, machines)
        elif options.extras:
            raise BadInput("bad-flag", "--extra names a part of the project that --from reads.")
        spec = updated_spec(spec, options, self._project.root, self._matrix)
        if import_report and import_report.last_line and spec.preferred_tensorflow:
            # The release of the day that --age gives may have Keras 3.
            line = min(Version(spec.preferred_tensorflow), import_report.last_line)
            spec = replace(spec, preferred_tensorflow=str(line))
        if not spec.cpu:
            _require_named_gpus(machines, options)
        return Request(self._project, name, spec, machines, self._matrix, import_report)

    def _with_project(
        self, spec: Spec, options: Options, machines: Sequence[Machine]
    ) -> tuple[Spec, ImportReport]:
        platforms = tuple(dict.fromkeys(machine.platform.subdir for machine in machines))
        importer = self._importer(tuple(options.from_paths), tuple(options.extras), platforms)
        channels, asked = options.channels or spec.channels, self._releases(options.tf)
        may_move = spec.least_move is not False if options.loosen is None else options.loosen
        keras = options.keras and parse_keras(options.keras)
        found = importer.interpret(options.tf, options.python, channels, asked, may_move, keras)
        # What only a build showed would otherwise be lost, and found again by another build.
        checked = [need for need in spec.inferred if need.origin.startswith(CHECKED)]
        imported = replace(
            spec,
            tensorflow=found.tensorflow or spec.tensorflow,
            python=found.python or spec.python,
            keras=found.keras or spec.keras,
            loosen=found.is_snapshot or spec.loosen,
            imported=found.needs,
            constraints=found.constraints,
            indexes=found.indexes,
            find_links=found.find_links,
            origins=found.origins,
            inferred=(*found.inferred, *checked),
            age=None if spec.as_of else found.age,
            preferred_tensorflow=None if spec.as_of else found.preferred_tensorflow,
            preferred_python=found.preferred_python,
            least_move=may_move,
            custom_ops=found.custom_ops or None if spec.custom_ops is None else spec.custom_ops,
        )
        if not isinstance(spec.tf1_layer, bool):
            imported = replace(imported, tf1_layer="auto" if found.may_need_tf1 else None)
        return imported, found.import_report

    def _releases(self, flag: str | None) -> list[Version]:
        asked = Spec(tensorflow=parse_tensorflow(flag, self._matrix) if flag else None)
        return list(filter(asked.allows_release, self._matrix.releases))

    def _read_project(
        self, paths: Sequence[str], extras: Sequence[str], platforms: Sequence[Platform]
    ) -> "Importer":
        from tfenv.importer.importer import Importer

        root = self._project.root
        places = [Path(os.path.abspath(root / os.path.expanduser(path))) for path in paths]
        return Importer(places, extras, root, self._matrix, platforms)


def _require_named_gpus(machines: Sequence[Machine], options: Options) -> None:
    has_only_driver = options.driver and not any(machine.gpus for machine in machines)
    for machine in machines:
        is_cut_short = machine.detected_by == "nvidia-smi" and machine.driver and not machine.gpus
        if has_only_driver or is_cut_short:
            message = f"There is a driver, {machine.driver}, but no GPU to plan for."
            raise BadInput("no-gpu-named", message, ['Name it, as in --gpu "RTX 3060".'])
