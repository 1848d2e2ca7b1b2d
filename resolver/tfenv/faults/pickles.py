"""An error while a pickle is read, which is about the versions that wrote the file."""

import re
from collections.abc import Sequence

from tfenv.faults.catalogue import Finding
from tfenv.faults.change import Change
from tfenv.faults.failure import Raised

_UNPICKLES = re.compile(r"\b(?:[cC]?[Pp]ickle|joblib|dill|pkl)\.loads?\(|\bread_pickle\(")
_READS_THE_MODEL = "MODEL_FILE"


def is_unpickling(chain: Sequence[Raised]) -> bool:
    return any(_UNPICKLES.search(frame.source) for raised in chain for frame in raised.frames)


def for_a_pickle(finding: Finding, chain: Sequence[Raised]) -> Finding:
    """tfenv reads no versions from a pickle, so it must not offer to."""
    if _READS_THE_MODEL not in (finding.command or "") or not is_unpickling(chain):
        return finding
    advised = finding._replace(advice="Use the versions that wrote the file.")
    return advised.cured_by(finding.change or Change())
