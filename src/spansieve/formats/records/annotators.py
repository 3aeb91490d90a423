"""One annotation from those of several people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from spansieve.core.errors import InputError, quote
from spansieve.formats.common.context import Evidence, ReadContext
from spansieve.formats.common.offsets import Mark


@dataclass
class _Annotators(Evidence):
    """Refuses an --annotator who has no part in the whole file."""

    names: dict[str, None] = field(default_factory=dict)  # a set that keeps its order

    def conclude(self, context: ReadContext) -> None:
        if self.names and context.options.annotator not in self.names:
            raise InputError(
                f"{context.name}: --annotator is {quote(context.options.annotator)}. "
                f"Choose from: {', '.join(map(quote, self.names))}, 'all'."
            )


def agreed_marks(by_annotator: Mapping[str, Sequence[Mark]], line: int, context: ReadContext) -> list[Mark] | None:
    """The marks to read. None leaves the record out, because the chosen annotator did not see it."""
    chosen = context.options.annotator
    if chosen not in (None, "all"):
        context.evidence(_Annotators).names.update(dict.fromkeys(by_annotator))
        if chosen in by_annotator or not by_annotator:
            return list(by_annotator.get(chosen or "", ()))
        context.note(
            "left_out", context.place(line), f"annotator {quote(chosen)} has no part in it, so it is left out."
        )
        return None
    if len(by_annotator) == 1:
        return list(*by_annotator.values())
    spans = [{mark[:3] for mark in marks} for marks in by_annotator.values()]
    disputed = {span for own in spans for span in own if not all(span in other for other in spans)}
    if disputed and chosen is None:
        start, end, label = min(disputed)
        raise InputError(
            f"{context.place(line)}: the annotators {', '.join(map(quote, by_annotator))} disagree, first on "
            f"{quote(label)} at {start}:{end}. Choose one with --annotator, or keep every span with --annotator all."
        )
    return list({mark[:3]: mark for marks in by_annotator.values() for mark in marks}.values())
