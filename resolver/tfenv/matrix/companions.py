"""Reading companions.toml."""

from collections.abc import Mapping

from packaging.specifiers import SpecifierSet

from tfenv.base.values import parse_capability
from tfenv.matrix.files import MatrixFiles, version
from tfenv.matrix.libraries import read_sets
from tfenv.matrix.model import Clash, Framework, Library, Pairing
from tfenv.matrix.spans import Spans


def read_companions(files: MatrixFiles, span: Spans) -> dict[str, tuple[Pairing, ...]]:
    companions = {}
    for name, table in files.open("companions.toml").named_tables("companions").items():
        files.evidence(table)
        rows = table.named_tables("rows")
        ends = [*list(rows)[1:], table.get("below", str)]
        companions[name] = tuple(
            Pairing(
                first=row.key_as(first, version),
                below=row.key_as(below, version),
                made_for=row.get("for", span),
                may_work=row.optional("may", span) or (),
                pythons=row.optional("python", files.python_span),
                not_with=row.optional("not_with", str),
                adds=row.each("adds", str),
                limits=row.each("limits", str),
                only_if_asked=row.flag("only_if_asked"),
                risk=table.optional("risk", str),
            )
            for (first, row), below in zip(rows.items(), ends, strict=True)
        )
    return companions


def read_frameworks(
    files: MatrixFiles, span: Spans, libraries: Mapping[str, Library]
) -> tuple[Framework, ...]:
    table = files.open("companions.toml").table("frameworks")
    files.evidence(table)
    return tuple(
        Framework(
            package=row.get("package", str),
            extras=row.each("extras", str),
            versions=row.get("versions", str),
            needs=row.get("needs", str),
            releases=row.optional("for", span) or (),
            cuda=next(iter(read_sets(row, "set", libraries, SpecifierSet())), None),
            pythons=row.optional("python", files.python_span),
            from_capability=row.optional("from_capability", parse_capability),
        )
        for row in table.tables("rows")
    )


def read_clashes(files: MatrixFiles) -> tuple[Clash, ...]:
    rows = files.open("dependencies.toml").tables("clashes")
    for row in rows:
        files.evidence(row)
    return tuple(
        Clash(
            when=row.get("when", str),
            needs=row.get("needs", str),
            why=row.get("why", str),
            is_undeclared=row.flag("is_undeclared"),
        )
        for row in rows
    )
