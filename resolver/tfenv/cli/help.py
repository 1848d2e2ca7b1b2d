"""Help with the flags in groups, and commands that have subcommands."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

from tfenv.base.errors import BadInput, did_you_mean
from tfenv.request.options import FLAGS


class GroupedHelp(TyperCommand):
    """typer groups flags only when it draws boxes, which old Windows consoles cannot show."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[tuple[str, str]]] = {"Arguments": []}
        for parameter in self.get_params(ctx):
            title = getattr(parameter, "rich_help_panel", None) or "Options"
            if parameter.param_type_name == "argument":
                title = "Arguments"
            if row := parameter.get_help_record(ctx):
                groups.setdefault(title, []).append(row)
        for title in sorted(groups, key=lambda title: title == "Options"):
            if groups[title]:
                with formatter.section(title):
                    formatter.write_dl(groups[title], col_max=24)


class Subcommands(TyperGroup):
    """Flags may come before the subcommand's name. Without a name, it is ``show``."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        takes_value = {*FLAGS.values(), "--channel"}
        for index, word in enumerate(args):
            if word.startswith("-") or (index and args[index - 1] in takes_value):
                continue
            if word in self.commands:
                return super().parse_args(ctx, [word, *args[:index], *args[index + 1 :]])
            near, show = did_you_mean(word, self.commands), self.commands["show"]
            if near or all(each.param_type_name == "option" for each in show.params):
                hints = near or [f"It has: {', '.join(self.commands)}."]
                raise BadInput("usage", f"{self.name} has no subcommand {word}.", hints)
        asks_for_help = {"-h", "--help"}.intersection(args)
        return super().parse_args(ctx, args if asks_for_help else ["show", *args])
