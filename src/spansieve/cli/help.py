"""`--help` with its options in groups. typer groups them only through rich, which is slow to import."""

from collections import defaultdict
from typing import Any

from typer.core import TyperCommand

_FIRST, _OTHER = "Main options", "Options"
_MAIN_OPTIONS = {
    "train": ("out", "dev", "encoder", "epochs", "resume"),
    "distill": ("out", "gold", "dev", "encoder", "resume"),
}


class GroupedHelp(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        main = _MAIN_OPTIONS.get(self.name or "", ())
        groups: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for parameter in self.get_params(ctx):
            if (record := parameter.get_help_record(ctx)) is None:
                continue
            if parameter.param_type_name == "argument":
                groups["Arguments"].append(record)
            elif parameter.name in main:
                groups[_FIRST].append(record)
            else:
                groups[getattr(parameter, "rich_help_panel", None) or _OTHER].append(record)
        last = [_OTHER] if main else []
        for title in sorted(groups, key=lambda title: (title != "Arguments", title != _FIRST, title in last)):
            with formatter.section("Other options" if title in last else title):
                formatter.write_dl(groups[title])
