"""Command-line flags made from a group of options, so that each option is declared once."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from typing import Annotated, Any

import typer

from spansieve.core.options import Options, flag, kind_of

Command = Callable[..., None]


def with_flags(keyword: str, group: type[Options], panel: str) -> Callable[[Command], Command]:
    """Replace a command's parameter `keyword` by one flag per option. It receives a dict of those given."""

    def decorate(command: Command) -> Command:
        def run(**arguments: Any) -> None:
            given = {name: value for name, value in group.take(arguments).items() if value is not None}
            command(**arguments, **{keyword: given})

        own = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for parameter in inspect.signature(command).parameters.values()
            if parameter.name != keyword and parameter.kind != parameter.VAR_KEYWORD
        ]
        parameters = own + [_parameter(declared, panel) for declared in fields(group)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        run.__name__, run.__doc__ = command.__name__, command.__doc__
        return run

    return decorate


def _parameter(declared: Field[Any], panel: str) -> inspect.Parameter:
    kind, name, help = kind_of(declared), flag(declared.name), declared.metadata["help"]
    if declared.metadata["choices"]:
        help += f" One of: {', '.join(declared.metadata['choices'])}."
    if declared.default is True:
        name += f"/--no-{name[2:]}"
        help += " On by default."
    elif declared.default is not None and declared.default is not False:
        help += f" Default: {declared.default}."
    described = typer.Option(name, help=help, rich_help_panel=panel, show_default=False)
    annotation = Annotated[(str if kind is tuple else kind) | None, described]  # type: ignore[valid-type]
    return inspect.Parameter(declared.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
