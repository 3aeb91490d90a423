"""Groups of options, declared once for Python keywords, TOML keys and command-line flags."""

import inspect
import math
import operator
import types
from collections.abc import Callable, Collection, Iterable, KeysView, Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, Self, TypeVar, get_args, get_origin

from spansieve.core.errors import InputError, quote, suggest

T = TypeVar("T")

_BOUNDS: dict[str, Callable[[Any, Any], bool]] = {
    "at_least": operator.ge,
    "above": operator.gt,
    "at_most": operator.le,
    "below": operator.lt,
}
_KIND_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text", tuple: "a list of names"}


def option(default: T, help: str, *, choices: Collection[str] = (), is_ordered: bool = False, **bounds: float) -> T:
    """A field of type bool, int, float, str, tuple[str, ...] or dict[str, str], each with or without None.

    A tuple `is_ordered` where its order has a meaning. A dict is a flag that can be repeated, as `OLD=NEW`.
    """
    metadata = {"help": help, "choices": choices, "is_ordered": is_ordered, "bounds": bounds}
    return field(default=default, metadata=metadata)


def parsed_option(help: str, parse: Callable[[Any], Any], metavar: str, takes: str) -> Any:
    """A field that is None, or what `parse` makes of a value. `parse` must leave its own results as they are.

    Its flag may be repeated, and gives a list of strings. `takes` is the type of its keyword.
    """
    metadata = {"help": help, "choices": (), "parse": parse, "metavar": metavar, "takes": takes}
    return field(default=None, metadata=metadata)


def kind_of(declared: Field[Any]) -> type:
    """The type of an option, without None."""
    hint = get_args(declared.type)[0] if isinstance(declared.type, types.UnionType) else declared.type
    kind: type = get_origin(hint) or hint  # type: ignore[assignment]
    return kind


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def check_names(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"There is no option {quote(name)}. {suggest(name, known)}")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Checks every value against its declaration."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            value = getattr(self, declared.name)
            if value is not None or declared.default is not None:
                object.__setattr__(self, declared.name, _checked(declared, value))

    @classmethod
    def names(cls) -> list[str]:
        return [declared.name for declared in fields(cls)]

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Build the group, refusing names that are not its options."""
        check_names(values, cls.names())
        return cls(**values)

    @classmethod
    def take(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Remove this group's options from `values`, and return them."""
        return {name: values.pop(name) for name in cls.names() if name in values}


def listing_options(*groups: type[Options]) -> Callable[[T], T]:
    """End a function's docstring with its keywords, so that `help` shows what `--help` does."""

    def decorate(function: T) -> T:
        declared = {each.name: each for group in groups for each in fields(group)}
        lines = (f"\n    {name}={each.default!r}: {each.metadata['help']}" for name, each in declared.items())
        function.__doc__ = f"{inspect.cleandoc(function.__doc__ or '')}\n\nOptions:{''.join(lines)}"
        return function

    return decorate


def _checked(declared: Field[Any], value: Any) -> Any:
    kind, problem = kind_of(declared), f"{flag(declared.name)} is {quote(value)}."
    if hasattr(value, "tolist"):  # NumPy's numbers, booleans and arrays
        value = value.tolist()
    if parse := declared.metadata.get("parse"):
        return parse(value)
    if kind is dict:
        return _pairs(value, problem)
    if kind is tuple and isinstance(value, set | frozenset):
        if declared.metadata["is_ordered"]:
            raise InputError(f"{problem} The order matters, and a set has none. Give a list.")
        value = sorted(map(str, value))
    if kind is tuple and isinstance(value, str):
        value = [name.strip() for name in value.split(",")]
    if kind is tuple and isinstance(value, list | tuple | KeysView):
        return tuple(str(name) for name in value)
    if kind is str and (hasattr(value, "__fspath__") or type(value) is int):
        value = str(value)
    if kind is float and type(value) is int:
        value = float(value)
    is_kind = isinstance(value, kind) and isinstance(value, bool) == (kind is bool)
    if not is_kind or (kind is float and not math.isfinite(value)):
        raise InputError(f"{problem} Give {_KIND_NAMES[kind]}.")
    choices, bounds = declared.metadata["choices"], declared.metadata["bounds"]
    if choices and value not in choices:
        raise InputError(f"{problem} {suggest(value, choices)}")
    if not all(_BOUNDS[name](value, bound) for name, bound in bounds.items()):
        limits = " and ".join(f"{name.replace('_', ' ')} {bound}" for name, bound in bounds.items())
        raise InputError(f"{problem} It must be {limits}.")
    return value


def _pairs(value: Any, problem: str) -> dict[str, str]:
    """A mapping of names, from a mapping or from strings such as `OLD=NEW`."""
    if isinstance(value, Mapping):
        pairs = [[str(name) if type(name) is int else name for name in pair] for pair in value.items()]
    else:
        items = value if isinstance(value, list | tuple | set | frozenset) else [value]
        parts = [part for item in map(str, items) for part in (item.split(",") if item.count("=") > 1 else [item])]
        pairs = [part.split("=") for part in parts]
    result: dict[str, str] = {}
    for pair in pairs:
        if len(pair) != 2 or not all(isinstance(name, str) and name.strip() for name in pair):
            raise InputError(f"{problem} Give pairs of names, such as Person=PER.")
        old, new = (name.strip() for name in pair)
        if result.setdefault(old, new) != new:
            raise InputError(f"{problem} It has {quote(old)} twice. Give each name once.")
    return result
