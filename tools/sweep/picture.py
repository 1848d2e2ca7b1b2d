"""The support page's picture: each release against each architecture, as SVG."""

from collections.abc import Iterator
from html import escape

from packaging.version import Version

from tfenv.base.values import Platform
from tfenv.machine.model import Gpu, Machine
from tfenv.matrix.load import shipped_matrix
from tfenv.request.spec import Spec
from tfenv.solve.model import Evaluation
from tfenv.solve.ranking import evaluate, target_for
from tools.sweep.launch_record import Tried
from tools.sweep.launches import CAPABILITIES

_EXAMPLE_CARDS = {
    "3.7": "K80",
    "5.2": "GTX 900",
    "6.1": "GTX 10",
    "7.0": "V100",
    "7.5": "RTX 20",
    "8.0": "A100",
    "8.6": "RTX 30",
    "8.9": "RTX 40",
    "9.0": "H100",
    "10.0": "B200",
    "10.3": "B300",
    "12.0": "RTX 50",
    "12.1": "GB10",
}
# Each outcome's colour, its word in a cell, and its meaning. The words read without colour.
_STYLES = {
    "ran": ("#4fb477", "ran", "ran on a GPU, with the right numbers"),
    "launches": ("#8fbfe8", "launches", "launches its kernels under the stand-in driver"),
    "launches from PTX": ("#d3e6f7", "PTX", "launches, but the driver must first compile its PTX"),
    "fails in XLA": (
        "#f7dc9b",
        "no XLA",
        "launches, except a matrix product with jit_compile=True",
    ),
    "loads": ("#e4dcf2", "loads", "finds its CUDA libraries, and trains on the CPU"),
    "no code": ("#ececec", "no code", "has no code that this card can use"),
    "fails": ("#f0a08c", "fails", "stops with an error"),
}
_REFUSED = "launches, but tfenv refuses it by another rule, such as that on CUDA 10 and Ampere"
_LEFT, _TOP, _WIDTH, _HEIGHT = 104, 44, 58, 20


def judged_on(build: Tried, capability: str) -> Evaluation:
    """What the solver says of this build, for one card with its newest driver."""
    matrix = shipped_matrix()
    machine = Machine(platform=Platform.LINUX, gpus=(Gpu("card", Version(capability)),))
    target = target_for(matrix, Spec(source=build.source), (machine,))
    return evaluate(matrix.releases[build.version], target)


def picture(builds: list[Tried]) -> str:
    legend_top = _TOP + _HEIGHT * (len(builds) + 1)
    width = _LEFT + _WIDTH * (len(CAPABILITIES) + 1) + 8
    height = legend_top + _HEIGHT * (len(_STYLES) + 1) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'font-family="sans-serif" font-size="11" text-anchor="middle">',
        "<title>TensorFlow releases against GPU architectures</title>",
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        *_heading(),
        *(part for row, build in enumerate(builds) for part in _row(build, _TOP + row * _HEIGHT)),
        *_legend(legend_top),
        "</svg>",
    ]
    return "".join(f"{part}\n" for part in parts)


def _heading() -> Iterator[str]:
    for column, capability in enumerate(CAPABILITIES, start=1):
        middle = _LEFT + column * _WIDTH + _WIDTH // 2
        yield _text(middle, 7, capability, ' font-weight="bold"')
        yield _text(middle, 22, _EXAMPLE_CARDS[capability])


def _row(build: Tried, top: int) -> Iterator[str]:
    label = f"conda {build.version}" if build.source == "conda" else str(build.version)
    yield _text(_LEFT - 8, top, label, ' text-anchor="end" font-weight="bold"')
    yield _cell(_LEFT, top, "loads" if build.loads else "fails", False)
    for column, capability in enumerate(CAPABILITIES, start=1):
        found = build.outcomes[capability]
        has_launched = found["outcome"] not in ("no code", "fails")
        is_refused = has_launched and not judged_on(build, capability).works
        yield _cell(_LEFT + column * _WIDTH, top, found["outcome"], is_refused)


def _cell(left: int, top: int, outcome: str, is_refused: bool) -> str:
    colour, word, _ = _STYLES[outcome]
    width, height = _WIDTH - 2, _HEIGHT - 2
    box = f'<rect x="{left}" y="{top}" width="{width}" height="{height}" fill="{colour}"/>'
    stroke = f'<path d="M{left} {top + height}l{width} -{height}" stroke="#b3261e"/>'
    return box + _text(left + width // 2, top, word) + (stroke if is_refused else "")


def _legend(top: int) -> Iterator[str]:
    entries = [(outcome, False, meaning) for outcome, (_, _, meaning) in _STYLES.items()]
    for outcome, is_refused, meaning in [*entries, ("launches from PTX", True, _REFUSED)]:
        yield _cell(_LEFT, top, outcome, is_refused)
        yield _text(_LEFT + _WIDTH + 6, top, meaning, ' text-anchor="start"')
        top += _HEIGHT


def _text(x: int, top: int, text: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{top + 13}"{attributes}>{escape(text)}</text>'
