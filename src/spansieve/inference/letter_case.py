"""Finding out whether a model relies on capitals, where its files do not say what text it learnt from."""

import re
from collections.abc import Callable, Iterable, Sequence

from spansieve.core.document import Document

_MARKED = (
    "The report was written by [Helena Novak] and [Peter Sandberg] in [Vienna].",
    "On Monday [Toyota] said that it would open a plant near [Leeds].",
    "[Thomas Okafor] left [Nigeria] to work for [Nokia] in [Finland].",
    "She told [Reuters] that [Maria Costa] had flown to [Chicago].",
    "Shares of [Boeing] fell after talks with [Lufthansa] ended in [Munich].",
    "We met [David Brennan] and his friend [Sarah Klein] in [New Zealand].",
)
_FEWEST_FOUND = 4  # a model of other types or another language finds next to nothing, which shows nothing
_MOST_KEPT = 0.7  # of the names that it finds in recased text; a model that keeps more can read the text as it is


def probe_recase(annotate: Callable[[Sequence[Document], str], Iterable[Document]]) -> str:
    """Which text in one case the model reads clearly better when recased. `annotate` predicts under such a choice."""
    texts = [re.sub(r"[][]", "", marked) for marked in _MARKED]
    names = {name.lower() for marked in _MARKED for name in re.findall(r"\[(.*?)]", marked)}

    def found(change: Callable[[str], str], recase: str) -> int:
        documents = annotate([Document(change(text)) for text in texts], recase)
        return sum(entity.text.lower() in names for document in documents for entity in document.entities)

    recased = found(str.lower, "both")  # both cases are recased to the same text
    if recased < _FEWEST_FOUND:
        return "none"
    lower, capitals = (found(change, "none") <= _MOST_KEPT * recased for change in (str.lower, str.upper))
    return "both" if lower and capitals else "lower" if lower else "capitals" if capitals else "none"
