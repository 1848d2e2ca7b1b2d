"""How much of the code each TensorFlow runs, together with the Keras that goes with it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from itertools import compress
from operator import and_, or_
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfenv.base.values import line_of
from tfenv.importer.code import FRAMEWORKS, CodeFile
from tfenv.importer.model import ApiUse, Gap
from tfenv.importer.timeline import Need, Timeline
from tfenv.matrix.code_knowledge import CodeKnowledge, Sign
from tfenv.matrix.model import Matrix
from tfenv.matrix.unimportable import ImportStatement

# What an example or a test counts for, beside a file of the main code.
_ASIDE = 0.1
# What a file that works with others counts for, beside a script that stands alone.
_CONNECTED = 5


class Setup(NamedTuple):
    """With ``legacy``, tf.keras is tf-keras."""

    tensorflow: Version
    keras: Version | None
    legacy: bool


class _Serving(NamedTuple):
    """The releases that serve something: of TensorFlow, of it with tf-keras, and of Keras."""

    tensorflow: int = -1
    legacy: int = -1
    keras: int = -1

    def joined(self, other: "_Serving") -> "_Serving":
        return _Serving._make(map(and_, self, other))


class Loss(NamedTuple):
    """The weight of the files that do not run."""

    main: float
    aside: float


class _Demand(NamedTuple):
    need: Need
    offset: int
    timeline: Timeline
    serving: _Serving


class FrameworkFit:
    """A file weighs as much as it has different names from TensorFlow and Keras."""

    def __init__(
        self,
        files: Sequence[CodeFile],
        timelines: tuple[Timeline, Timeline],
        keras_pins: SpecifierSet,
        knowledge: CodeKnowledge,
        matrix: Matrix,
    ) -> None:
        self.tensorflow, self.keras = timelines
        self._keras_pins, self._knowledge, self._matrix = keras_pins, knowledge, matrix
        self._keras_3 = self.tensorflow.bits_of(
            each for each in self.tensorflow.versions if line_of(each) > knowledge.last_keras_2
        )
        self._keras_rows = [
            self.keras.bits_of(v for v in self.keras.versions if row.covers(v))
            for row in matrix.companions["keras"]
        ]
        self._serving = cache(self._serving_of)
        self._bits = cache(self._bits_of)
        self.setups = cache(self._setups)
        self.loss = cache(self._loss)
        using = [file for file in files if not file.modules.keys().isdisjoint(FRAMEWORKS)]
        self._demands = {file: list(self._demands_of(file)) for file in using}
        self._main, self._aside = Counter[_Serving](), Counter[_Serving]()
        for file, demands in self._demands.items():
            serving = _Serving()
            for each in {demand.serving for demand in demands}:
                serving = serving.joined(each)
            weight = sum(len(file.modules.get(module, ())) for module in FRAMEWORKS)
            (self._main if file.is_main else self._aside)[serving] += weight * (
                1 if file.stands_alone else _CONNECTED
            )
        self.weight = sum(self._main.values()) + _ASIDE * sum(self._aside.values())
        self.uses_tf_keras = any(
            self._is_keras(use) for file in using for use in file.modules.get("tensorflow", ())
        )

    def best_setup(self, release: Version) -> Setup:
        """Among equals, the newest Keras, and no tf-keras."""
        return min(self.setups(release), key=self.loss)

    def least_loss(self, release: Version) -> Loss:
        return self.loss(self.best_setup(release))

    def takes_pinned_keras(self, release: Version) -> bool:
        return any(each.keras and each.keras in self._keras_pins for each in self.setups(release))

    def deciding(self, lacking: Setup, having: Setup) -> tuple[str, str] | None:
        """The first need that only the second serves, in the main code if any, and where it is."""
        for file in sorted(self._demands, key=lambda file: not file.is_main):
            for demand in self._demands[file]:
                if self._serves(having, demand.serving) and not self._serves(
                    lacking, demand.serving
                ):
                    return str(demand.need), file.source.origin(demand.offset)
        return None

    def gaps(self, setups: Sequence[Setup]) -> Iterator[Gap]:
        @cache
        def lines_lacking(serving: _Serving) -> frozenset[Version]:
            return frozenset(line_of(s.tensorflow) for s in setups if not self._serves(s, serving))

        @cache
        def lines_having(serving: _Serving) -> frozenset[Version]:
            return frozenset(map(line_of, self.tensorflow.versions_in(serving.tensorflow)))

        for file, demands in self._demands.items():
            told = frozenset[Version]()
            for need, offset, timeline, serving in demands:
                if not (lines := lines_lacking(serving)) <= told:
                    told |= lines
                    origin, reason = file.source.origin(offset), timeline.span_of(need)
                    yield Gap(str(need), origin, reason, lines, lines_having(serving))

    def old_uses(self) -> list[ApiUse]:
        """The first place of each thing that the newest release lacks, the oldest first."""
        setups = [self.setups(release)[0] for release in self.tensorflow.versions]

        @cache
        def last_line(serving: _Serving) -> Version | None:
            every = (s for release in self.tensorflow.versions for s in self.setups(release))
            lines = [line_of(s.tensorflow) for s in every if self._serves(s, serving)]
            return None if not lines or lines[-1] == line_of(setups[-1].tensorflow) else lines[-1]

        found: dict[Need, ApiUse] = {}
        for file in sorted(self._demands, key=lambda file: not file.is_main):
            for need, offset, _, serving in self._demands[file]:
                if need not in found and not self._serves(setups[-1], serving):
                    found[need] = ApiUse(str(need), last_line(serving), file.source.origin(offset))
        return sorted(found.values(), key=lambda use: (use.last is None, use.last))

    def _demands_of(self, file: CodeFile) -> Iterator[_Demand]:
        for timeline in (self.tensorflow, self.keras):
            for need, offset in timeline.needs_of(file).items():
                # A sign in a file that has both is about the Keras that is imported by name.
                is_doubled = (
                    isinstance(need, Sign) and "keras" in file.modules.keys() & need.modules
                )
                if timeline is self.keras or not is_doubled:
                    yield _Demand(need, offset, timeline, self._serving(need, timeline))

    def _serving_of(self, need: Need, timeline: Timeline) -> _Serving:
        bits = timeline.serving(need)
        if timeline is self.keras:
            return _Serving(keras=bits)
        if not self._is_keras(need):
            return _Serving(bits, bits)
        last_keras_2 = 1 << (timeline.everything & ~self._keras_3).bit_length() - 1
        return _Serving(bits, self._keras_3 if bits & last_keras_2 else 0)

    def _is_keras(self, need: Need) -> bool:
        if isinstance(need, Sign):
            return "keras" in need.modules
        if isinstance(need, ImportStatement):
            # tf-keras brings the folder keras, and not the other names for its parts.
            return "keras" in need.name.split(".")
        return bool(re.match(self._knowledge.keras_paths, need.name))

    def _setups(self, release: Version) -> list[Setup]:
        """One for each Keras that the names tell apart, the newest first."""
        by_bit = {self.keras.table.bit_of(each): each for each in self._paired_keras(release)}
        choices: Sequence[Version | None] = sorted(by_bit.values(), reverse=True)
        choices = choices or [None]
        ways = (False, True) if line_of(release) > self._knowledge.last_keras_2 else (False,)
        return [Setup(release, keras, legacy) for legacy in ways for keras in choices]

    def _paired_keras(self, release: Version) -> list[Version]:
        rows = self._matrix.companions["keras"]

        def within(is_paired: Sequence[bool]) -> list[Version]:
            inside = self.keras.versions_in(reduce(or_, compress(self._keras_rows, is_paired), 0))
            return [each for each in inside if self._matrix.releases[release].takes("keras", each)]

        made_for = within([release in row.made_for for row in rows])
        possible = within([release in (*row.made_for, *row.may_work) for row in rows])
        pinned = list(self._keras_pins.filter(possible)) if self._keras_pins else []
        return pinned or made_for or possible[-1:]

    def _bits_of(self, setup: Setup) -> tuple[int, int]:
        keras = self.keras.bits_of([setup.keras]) if setup.keras else -1
        return self.tensorflow.bits_of([setup.tensorflow]), keras

    def _serves(self, setup: Setup, serving: _Serving) -> bool:
        tensorflow, keras = self._bits(setup)
        own = serving.legacy if setup.legacy else serving.tensorflow
        return bool(own & tensorflow and serving.keras & keras)

    def _loss(self, setup: Setup) -> Loss:
        tensorflow, keras = self._bits(setup)

        # _serves, written out, since this is most of the time that weighing takes.
        def lost(weights: Counter[_Serving]) -> int:
            return sum(
                weight
                for each, weight in weights.items()
                if not ((each.legacy if setup.legacy else each.tensorflow) & tensorflow)
                or not each.keras & keras
            )

        return Loss(lost(self._main), _ASIDE * lost(self._aside))
