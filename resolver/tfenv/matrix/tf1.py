"""compat_matrix/tf1.toml and tf1_names.toml: the TensorFlow 1 layer."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from tfenv.base.tables import Table, read_shipped_toml
from tfenv.matrix.files import MatrixFiles
from tfenv.matrix.model import PackageLimit

# The wheels that tfenv makes for it: its code, what it takes from TensorFlow, and Keras.
LAYER_PACKAGE = "tfenv-tf1"
SOURCE_PACKAGE = "tfenv-tf1-source"
KERAS_PACKAGE = "tfenv-tf1-keras"


class SourceWheel(NamedTuple):
    """Its Python files below ``folder`` that begin with one of ``take`` go to ``into``."""

    file: str
    sha256: str
    folder: str
    into: str
    take: tuple[str, ...]

    @property
    def package(self) -> str:
        return parse_wheel_filename(self.file)[0]

    @property
    def version(self) -> Version:
        return parse_wheel_filename(self.file)[1]


class StandaloneKeras(NamedTuple):
    version: Version
    published: str
    wheels: tuple[SourceWheel, ...]


class Tf1Layer(NamedTuple):
    """It gives the API of ``version`` on the release ``base``."""

    version: Version
    keras_version: str
    base: Version
    pythons: tuple[Version, ...]
    base_packages: tuple[str, ...]
    compiled_companions: tuple[str, ...]
    unusable: tuple[str, ...]
    requires: tuple[str, ...]
    caps: tuple[PackageLimit, ...]
    sources: tuple[SourceWheel, ...]
    megabytes: int
    on_later_cards: str
    keras_requires: tuple[str, ...]
    keras: tuple[StandaloneKeras, ...]

    def seen_by(self, companion: str) -> Version:
        """The release that a companion has to go with."""
        return self.base if companion in self.base_packages else self.version


class LayerNames(NamedTuple):
    """``arguments`` gives 1.15's, as in a signature, wherever the base build has others."""

    lacking: tuple[str, ...]
    arguments: Mapping[str, str]


@cache
def load_tf1_layer(folder: Path) -> Tf1Layer:
    files = MatrixFiles(folder)
    table = files.open("tf1.toml")
    evidence, keras = files.evidence(table), table.table("keras")
    caps = (
        PackageLimit(
            "cap", name, row.get("versions", SpecifierSet), None, row.get("why", str), evidence
        )
        for name, row in table.named_tables("caps").items()
    )
    layer = Tf1Layer(
        version=table.get("version", Version),
        keras_version=table.get("keras_version", str),
        base=table.get("base", Version),
        pythons=table.each("pythons", Version),
        base_packages=table.each("base_packages", str),
        compiled_companions=table.each("compiled_companions", str),
        unusable=table.each("unusable", str),
        requires=table.each("requires", str),
        caps=tuple(caps),
        sources=tuple(map(_read_wheel, table.tables("sources"))),
        megabytes=table.count("megabytes"),
        on_later_cards=table.get("on_later_cards", str),
        keras_requires=keras.each("requires", str),
        keras=tuple(map(_read_keras, keras.tables("releases"))),
    )
    table.finish()
    return layer


@cache
def load_layer_names(folder: Path) -> LayerNames:
    table = read_shipped_toml(folder / "tf1_names.toml")
    by_holder = table.texts("lacking").items()
    lacking = (f"{holder}.{name}" for holder, names in by_holder for name in names.split())
    return LayerNames(tuple(lacking), table.texts("arguments"))


def _read_wheel(row: Table) -> SourceWheel:
    file = row.get("file", str)
    folder = row.optional("folder", str) or parse_wheel_filename(file)[0].replace("-", "_")
    take = row.optional("take", str.split) or [""]
    into = row.optional("into", str) or folder
    return SourceWheel(file, row.get("sha256", str), folder, into, tuple(take))


def _read_keras(row: Table) -> StandaloneKeras:
    wheels = tuple(map(_read_wheel, [row, *row.tables("with")]))
    return StandaloneKeras(wheels[0].version, row.get("published", str), wheels)
