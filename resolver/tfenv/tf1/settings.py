"""What tfenv wrote beside the layer, from its matrix."""

import json
import os
from typing import Any, Dict, FrozenSet, List, Tuple

_HERE = os.path.dirname(os.path.abspath(__file__))
SITE = os.path.dirname(_HERE)
# Holds the files that tfenv took from published wheels.
SOURCE = os.path.join(SITE, "tfenv_tf1_source")

with open(os.path.join(_HERE, "settings.json"), encoding="utf-8") as _file:
    _settings = json.load(_file)

VERSION: str = _settings["version"]
KERAS_VERSION: str = _settings["keras_version"]
LACKING: FrozenSet[str] = frozenset(_settings["lacking"])
# By public name: 1.15's order of the arguments, and its defaults that differ.
ARGUMENTS: Dict[str, Tuple[List[str], Dict[str, Any]]] = _settings["arguments"]
