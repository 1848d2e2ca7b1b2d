"""The flags and the text of tfenv show."""

from collections.abc import Callable, Iterator

from tfenv.cli.flags import AS_JSON, NAME, argument, command, project_here
from tfenv.cli.output import show
from tfenv.commands.context import Context
from tfenv.commands.show import Contents, Installed, show_environment
from tfenv.request.options import Options

# A package's neighbours in the tree, each with the words that follow its version.
Branches = Callable[[Installed], list[tuple[Installed, str]]]


@command()
def main(
    package: str | None = argument("[PACKAGE]", "Show only why this one is there."),
    name: str | None = NAME,
    as_json: bool = AS_JSON,
) -> None:
    """Show what is installed and why, as a tree.

    tfenv show
    tfenv show numpy
    """
    contents = show_environment(Context(Options(name=name), project_here()))
    only = contents.find(package) if package else None
    show(contents.to_json(only), _lines(contents, only), as_json)


def _lines(contents: Contents, only: Installed | None) -> Iterator[str]:
    def needs(each: Installed) -> list[tuple[Installed, str]]:
        # Nearly all need Python, which has a tree of its own.
        names = sorted(each.requires.keys() - {"conda:python"})
        return [(contents.packages[name], "") for name in names]

    def users(each: Installed) -> list[tuple[Installed, str]]:
        return [
            (user, f" needs {each.name}{user.requires[each.name]}{_why(user)}")
            for user in contents.required_by(each.name)
        ]

    roots = [only] if only else [each for each in contents.packages.values() if each.why]
    roots.sort(key=lambda each: (not each.name.startswith("tensorflow"), ":" in each.name))
    shown: set[str] = set()
    for root in roots:
        yield from _tree(root, _why(root), users if only else needs, shown, "")


def _why(package: Installed) -> str:
    return f" ({package.why})" if package.why else ""


def _tree(
    package: Installed, words: str, branches: Branches, shown: set[str], indent: str
) -> Iterator[str]:
    """Without drawn lines, which old Windows consoles cannot show."""
    below = branches(package)
    is_repeated = bool(below) and package.name in shown
    shown.add(package.name)
    yield f"{indent}{package.name} {package.version}{words}{' (see above)' * is_repeated}"
    for each, its_words in () if is_repeated else below:
        yield from _tree(each, its_words, branches, shown, f"{indent}  ")
