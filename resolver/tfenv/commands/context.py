"""Where a command's flags become a request, sources and engines. No step sees the flags."""

import os
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tfenv.base.errors import BadInput, Hint
from tfenv.base.progress import SILENT, Progress
from tfenv.machine.driver import DriverAnswer
from tfenv.matrix.load import shipped_matrix
from tfenv.matrix.model import Matrix
from tfenv.matrix.overlay import with_overlays
from tfenv.request.builder import RequestBuilder
from tfenv.request.machine_flags import MachineReader
from tfenv.request.options import Options
from tfenv.request.project import LOCK_FILE, SPEC_FILE, Project
from tfenv.request.spec import Request, Spec
from tfenv.request.specfile import read_spec_file
from tfenv.sources.model import Sources
from tfenv.sources.settings import SourceFlags, add_project_places, find_sources

if TYPE_CHECKING:
    from tfenv.engines.choice import Engines
    from tfenv.lock.lockfile import Lock


class Context:
    """One run of a command. ``driver`` is this machine's answer, if it was asked already."""

    def __init__(
        self,
        options: Options | None = None,
        root: Path | str = ".",
        progress: Progress = SILENT,
        driver: DriverAnswer | None = None,
    ) -> None:
        self.options, self.progress = options or Options(), progress
        self.project = Project(Path(root).resolve())
        site = [*os.environ.get("TFENV_MATRIX", "").split(os.pathsep), *self.options.matrices]
        self.matrix = with_overlays(
            shipped_matrix(), [Path(os.path.expanduser(p)) for p in site if p]
        )
        self.machines = MachineReader(self.matrix, progress, driver)
        self.builder = RequestBuilder(self.project, self.matrix, self.machines)
        self.upgrading: frozenset[str] = frozenset()
        self._matrix_with_wheel = cache(self._read_wheel)

    @cached_property
    def folder(self) -> Path:
        """Where the environment's committed files are read from."""
        return self.project.folder(self.project.choose(self.options.name))

    @cached_property
    def saved(self) -> Request | None:
        path = self.folder / SPEC_FILE
        return read_spec_file(path, self.matrix) if path.exists() else None

    @cached_property
    def request(self) -> Request:
        return replace(self.builder.build(self.options, self.saved), upgrading=self.upgrading)

    def forget_request(self) -> None:
        """For when the flags or tfenv.toml have changed."""
        for name in ("saved", "request"):
            vars(self).pop(name, None)

    def read_lock(self, replacing: bool = False) -> "Lock | None":
        """The existing lock. With ``replacing``, one that cannot be read counts as none."""
        if not (self.folder / LOCK_FILE).exists():
            return None
        from tfenv.lock.lockfile import read_lock

        try:
            return read_lock(self.folder / LOCK_FILE)
        except BadInput as error:
            if replacing:
                return None
            again = Hint("Resolve it again", f"tfenv lock {self.folder.name} --upgrade --overwrite")
            raise BadInput(error.code, error.message, error.hints or [again]) from None

    def sources(self, spec: Spec | None = None) -> Sources:
        """The mirrors and connection settings, with the indexes that ``spec`` adds."""
        flags = SourceFlags(self.options.mirror, self.options.conda_mirror, self.options.index_url)
        sources = find_sources(flags, self.project.root, self.matrix.folder)
        if spec:
            add_project_places(sources, spec.indexes, spec.find_links, self.project.root)
        return sources

    def engines(self, sources: Sources | None = None) -> "Engines":
        from tfenv.engines.choice import Engines

        sources = sources or self.sources()
        for remark in sources.remarks:
            self.progress.remark(remark)
        return Engines(self.options.engine, sources, self.progress)

    def matrix_for(self, spec: Spec) -> Matrix:
        """The matrix to choose from. With --wheel, its only build is that wheel."""
        matrix = self._matrix_with_wheel(spec.wheel) if spec.wheel else self.matrix
        if not any(map(spec.allows_release, matrix.releases)):
            message = f"The wheel is TensorFlow {max(matrix.releases)}, not {spec.tensorflow}."
            raise BadInput("bad-wheel", message, ["Add --tf any, or --wheel none."])
        return matrix

    def _read_wheel(self, location: str) -> Matrix:
        from tfenv.matrix.published.third_party import matrix_for_wheel

        return matrix_for_wheel(self.matrix, location, self.project.root, self.sources())
