"""In a project with code of two eras, the release for the files in which --try has failed."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from packaging.version import Version

from tfenv.base.values import line_of
from tfenv.faults.catalogue import Finding, load_catalogue
from tfenv.faults.change import Change
from tfenv.faults.parsing.frames import PROJECT, Frame
from tfenv.importer.model import Gap, ImportReport, file_of
from tfenv.matrix.code_knowledge import load_code_knowledge
from tfenv.matrix.model import Matrix


def release_for_failing_files(
    frames: Sequence[Frame], report: ImportReport, built: Version, matrix: Matrix
) -> Finding | None:
    """Only where reading the project has shown that these files do not run on ``built``."""
    line, own = line_of(built), [frame for frame in frames if frame.owner == PROJECT]
    gaps = [gap for gap in report.gaps if gap.serving and any(_is_in(gap, f) for f in own)]
    lacking = next((gap for gap in gaps if line not in gap.serving), None)
    if not lacking or not (serving := frozenset.intersection(*(gap.serving for gap in gaps))):
        return None
    # Such code is most likely of the nearest era, whose last line drives the most cards.
    nearest = min((each for each in serving if each > line), default=max(serving))
    ends = (era.last for era in load_code_knowledge(matrix.folder).eras if nearest <= era.last)
    end = next(ends, max(serving))
    chosen = max(each for each in serving if each <= end)
    code = "tensorflow-too-old" if chosen > line else "tensorflow-too-new"
    message = f"{lacking.origin} has {lacking.need}: {lacking.reason}."
    finding = load_catalogue(matrix.folder).finding(code, message)
    return finding.cured_by(Change(tf=str(chosen)))._replace(is_certain=False)


def _is_in(gap: Gap, frame: Frame) -> bool:
    """A traceback's path may be whole, or start in the folder that the command went to."""
    read, ran = PurePosixPath(file_of(gap.origin)).parts, PurePosixPath(frame.posix_path).parts
    shared = min(len(read), len(ran))
    return read[-shared:] == ran[-shared:]
