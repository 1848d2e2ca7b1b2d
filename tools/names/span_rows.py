"""Rows of TOML that list names under the span of versions which they share."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from packaging.version import Version

from tfenv.matrix.spans import span_text


def span_rows(versions: Mapping[str, list[Version]], order: Sequence[Version]) -> Iterator[str]:
    by_span = defaultdict(list)
    for name in sorted(versions):
        by_span[span_text(versions[name], order, "..")].append(name)
    for span, names in by_span.items():
        yield f'"{span}" = """\n{textwrap.fill(" ".join(names), 96)}"""'
