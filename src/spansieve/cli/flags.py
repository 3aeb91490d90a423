"""Command-line flags made from a group of options, so that each option is declared once."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import Field, fields
from typing import Annotated, Any

import typer

from spansieve.options.base import Options, flag, kind_of
from spansieve.options.reading import WRITTEN_FORMATS

# The reading options that mean nothing where a file's labels are not read.
FOR_GOLD = ("annotator", "ends", "offsets", "rename", "skip_unlabelled", "strict", "tag_scheme", "trust_predictions")

Command = Callable[..., None]
ModelArgument = Annotated[
    str, typer.Argument(help="en or en-fast; or a model, an export or a Hugging Face tagger, by folder or Hub name.")
]
RevisionFlag = Annotated[str | None, typer.Option(help="A branch, tag or commit of a model on the Hub.")]
ToFlag = Annotated[
    str | None, typer.Option(help=f"One of: {', '.join(WRITTEN_FORMATS)}. Default: by the name of the output.")
]
ModelTagsFlag = Annotated[
    str | None,
    typer.Option(
        help="The tags of a tagger whose outputs are called LABEL_0 and so on: in order, separated by commas."
    ),
]


def with_flags(
    keyword: str, group: type[Options], panel: str, without: Collection[str] = (), **defaults: Any
) -> Callable[[Command], Command]:
    """Replace a command's parameter `keyword` by one flag per option. It receives a dict of those given.

    Groups that name the same keyword share one dict. `without` names options that mean nothing to the command.
    `defaults` are for the help, where the command has other defaults than the group.
    """

    def decorate(command: Command) -> Command:
        lists = {each.name for each in fields(group) if kind_of(each) is tuple}

        def run(**arguments: Any) -> None:
            given = {name: value for name, value in group.take(arguments).items() if value is not None}
            given |= {name: ",".join(value) for name, value in given.items() if name in lists}
            arguments[keyword] = arguments.get(keyword, {}) | given
            command(**arguments)

        own = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for parameter in inspect.signature(command).parameters.values()
            if parameter.name != keyword
        ]
        declared = [each for each in fields(group) if each.name not in without]
        parameters = own + [_parameter(each, panel, defaults.get(each.name, each.default)) for each in declared]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        run.__name__, run.__doc__ = command.__name__, command.__doc__
        return run

    return decorate


def _parameter(declared: Field[Any], panel: str, default: Any) -> inspect.Parameter:
    kind, name, help = kind_of(declared), flag(declared.name), declared.metadata["help"]
    if default != declared.default:
        help = help.partition(" Default:")[0]
    if declared.metadata["choices"]:
        help += f" One of: {', '.join(declared.metadata['choices'])}."
    if kind is bool and default is not False:
        name += f"/--no-{name[2:]}"
    if default is True:
        help += " On by default."
    elif default is not None and default is not False:
        help += f" Default: {default}."
    metavar = "OLD=NEW" if kind is dict else declared.metadata.get("metavar")
    described = typer.Option(name, help=help, metavar=metavar, rich_help_panel=panel, show_default=False)
    typed: Any = list[str] if kind in (dict, tuple) or "parse" in declared.metadata else kind
    annotation = Annotated[typed | None, described]
    return inspect.Parameter(declared.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
