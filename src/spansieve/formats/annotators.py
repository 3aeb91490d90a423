"""One annotation from those of several people."""

from collections.abc import Mapping, Sequence

from spansieve.core.errors import InputError, quote
from spansieve.formats.entities import Mark
from spansieve.formats.reading import Reading


def agreed_marks(by_annotator: Mapping[str, Sequence[Mark]], line: int, reading: Reading) -> list[Mark] | None:
    """None if the record is to be left out, because the chosen annotator did not see it."""
    chosen = reading.options.annotator
    if chosen not in (None, "all"):
        reading.tally["by the annotator"] += chosen in by_annotator
        reading.tally.update(f"annotator {name}" for name in by_annotator)
        if chosen in by_annotator or not by_annotator:
            return list(by_annotator.get(chosen or "", ()))
        reading.note(
            "left_out", reading.place(line), f"annotator {quote(chosen)} has no part in it, so it is left out."
        )
        return None
    if len(by_annotator) == 1:
        return list(*by_annotator.values())
    spans = [{mark[:3] for mark in marks} for marks in by_annotator.values()]
    disputed = {span for own in spans for span in own if not all(span in other for other in spans)}
    if disputed and chosen is None:
        start, end, label = min(disputed)
        raise InputError(
            f"{reading.place(line)}: the annotators {', '.join(map(quote, by_annotator))} disagree, first on "
            f"{quote(label)} at {start}:{end}. Choose one with --annotator, or keep every span with --annotator all."
        )
    return list({mark[:3]: mark for marks in by_annotator.values() for mark in marks}.values())


def refuse_unknown_annotator(reading: Reading) -> None:
    """Call at the end of a file."""
    names = [key.removeprefix("annotator ") for key in reading.tally if key.startswith("annotator ")]
    if names and not reading.tally["by the annotator"]:
        raise InputError(
            f"{reading.name}: --annotator is {quote(reading.options.annotator)}. "
            f"Choose from: {', '.join(map(quote, names))}, 'all'."
        )
