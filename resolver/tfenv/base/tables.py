"""Typed access to parsed TOML or JSON, with errors that name the file and the key."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from tfenv.base.errors import BadInput, did_you_mean, quote
from tfenv.base.textfiles import MEBIBYTE, parse_toml, read_text

T = TypeVar("T")


class Table:
    """One table of a file. ``finish`` rejects any key, at any depth, that nobody asked for."""

    __slots__ = ("_asked", "_children", "_data", "_file", "_path")

    def __init__(self, data: object, file: object, path: str = "") -> None:
        self._file = file
        self._path = path
        if not isinstance(data, dict):
            self.fail("", "expected a table")
        self._data: dict[str, Any] = data
        self._asked: set[str] = set()
        self._children: list[Table] = []

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def __contains__(self, key: str) -> bool:
        self._asked.add(key)
        return self._data.get(key) is not None

    def fail(self, key: str, problem: str, hints: list[str] | None = None) -> NoReturn:
        place = self._key_path(key)
        where = f"{self._file}: {place}" if place else self._file
        raise BadInput("malformed-file", f"{where}: {problem}.", hints or ())

    def get(self, key: str, parse: Callable[[str], T]) -> T:
        return self._parse(key, self._required(key), parse)

    def optional(self, key: str, parse: Callable[[str], T]) -> T | None:
        return self.get(key, parse) if key in self else None

    def each(self, key: str, parse: Callable[[str], T]) -> tuple[T, ...]:
        """A list, which may be absent. A lone value counts as a list of one."""
        if key not in self:
            return ()
        value = self._data[key]
        if not isinstance(value, list):
            return (self._parse(key, value, parse),)
        return tuple(self._parse(f"{key}[{i}]", item, parse) for i, item in enumerate(value))

    def holds_text(self, key: str) -> bool:
        """Whether the value is text or a list of it, for keys that also take tables."""
        value = self._data.get(key)
        return isinstance(value[0] if isinstance(value, list) and value else value, str)

    def flag(self, key: str, default: bool = False) -> bool:
        value = self._data[key] if key in self else default
        if not isinstance(value, bool):
            self.fail(key, "expected true or false")
        return value

    def count(self, key: str) -> int:
        value = self._required(key)
        if type(value) is not int or value < 0:
            self.fail(key, "expected a whole number")
        return value

    def optional_count(self, key: str) -> int | None:
        return self.count(key) if key in self else None

    def table(self, key: str) -> "Table":
        return self._child(key, self._required(key))

    def tables(self, key: str) -> list["Table"]:
        value = self._data[key] if key in self else []
        if not isinstance(value, list):
            self.fail(key, "expected a list of tables")
        return [self._child(f"{key}[{i}]", item) for i, item in enumerate(value)]

    def named_tables(self, key: str) -> dict[str, "Table"]:
        """A table of tables, which may be absent."""
        parent = self.table(key) if key in self else None
        return {name: parent.table(name) for name in parent} if parent else {}

    def texts(self, key: str) -> dict[str, str]:
        """A table of text, which may be absent."""
        parent = self.table(key) if key in self else None
        return {name: parent.get(name, str) for name in parent} if parent else {}

    def key_as(self, key: str, parse: Callable[[str], T]) -> T:
        """The key itself, parsed."""
        return self._parse(key, key, parse)

    def require_format(self, newest: int) -> None:
        number = self.count("format")
        if number > newest:
            message = f"{self._file} has format {number}, and this tfenv reads up to {newest}."
            raise BadInput("newer-format", message, ["Upgrade tfenv to open it."])

    def finish(self) -> None:
        for key in self._data:
            if key not in self._asked:
                self.fail(key, "unknown key", did_you_mean(key, self._asked))
        for child in self._children:
            child.finish()

    def _required(self, key: str) -> Any:
        if key not in self:
            unread = [other for other in self._data if other not in self._asked]
            near = [other for other in unread if did_you_mean(other, [key])]
            self.fail(key, f"missing; is {quote(near[0])} a misspelling" if near else "missing")
        return self._data[key]

    def _parse(self, key: str, value: object, parse: Callable[[str], T]) -> T:
        # TOML reads an unquoted 2021-06-30 as a date.
        if type(value).__name__ not in ("str", "int", "date"):
            self.fail(key, "expected text")
        try:
            return parse(str(value))
        except ValueError as error:
            self.fail(key, str(error))
        except BadInput as error:
            self.fail(key, error.message.rstrip("."), [str(hint) for hint in error.hints])

    def _child(self, key: str, data: object) -> "Table":
        child = Table(data, self._file, self._key_path(key))
        self._children.append(child)
        return child

    def _key_path(self, key: str) -> str:
        shown = f'"{key}"' if "." in key else key
        return f"{self._path}.{shown}".strip(".")


def read_toml(path: Path, limit: int = MEBIBYTE) -> Table:
    return Table(parse_toml(read_text(path, limit), path), path)


def read_shipped_toml(path: Path) -> Table:
    """A file of tfenv's own, which is UTF-8."""
    return Table(parse_toml(path.read_text(encoding="utf-8"), path), path)


def one_of(choices: Any, noun: str) -> Callable[[str], str]:
    """A parser that accepts only the given names."""

    def parse(text: str) -> str:
        if text not in choices:
            hints = did_you_mean(text, choices) or [f"The choices are: {', '.join(choices)}."]
            raise BadInput(f"unknown-{noun}", f"{quote(text)} is not a known {noun}.", hints)
        return text

    return parse
