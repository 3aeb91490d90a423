"""What must be masked in one field by itself, by the model, the identifiers, its column and the user's rules."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from spansieve.core.document import Document, Entity, Range
from spansieve.formats.forms.fields import Field, Record, Role
from spansieve.formats.forms.headings import PERSON, fits, is_heading, label_of, personal_label, words_of
from spansieve.inference.constraints import Query, checked_query
from spansieve.inference.pipeline import LoadedModel
from spansieve.inference.prediction import WordProbabilities
from spansieve.inference.rules import forbidden_of
from spansieve.options.identifiers import IDENTIFIERS
from spansieve.options.prediction import PredictOptions
from spansieve.options.redaction import LEAST_MASK_THRESHOLD, RedactOptions
from spansieve.privacy.identifiers import find_identifiers
from spansieve.privacy.masks import Mask, Source
from spansieve.privacy.people import find_people, whole_name
from spansieve.privacy.words import AMBIGUOUS, FIELD_WORDS, FUNCTION_WORDS, Vocabulary
from spansieve.text.names import is_organisation, is_person
from spansieve.text.rules import Match, Matches

_SURE = 0.5  # the threshold for keys, headers and file names, in which every word has an odd case and no context
_SURE_OF_ORDINARY = 0.9
_FLOOR_SHARE = 0.01  # of the threshold; a span that is less likely adds nothing to a word's sum
_PLACE = re.compile(r"loc\w*|gpe|fac\w*|street\w*", re.IGNORECASE)
_FIGURE = re.compile(
    r"-?(?:0|[1-9]\d{0,7})(?:[.,]\d+)?(?:[eE][+-]?\d+)?"
)  # in a cell by itself, it is a count or an amount
_SERIAL = re.compile(r"\D*0*\d{0,4}|.*(?<!\d)(?:19|20)\d\d[01]\d[0-3]\d.*")  # in a file's name: scan0012, or a date
_BETWEEN_WORDS = re.compile(r"[_.+-]")
_CATCH_ALL = ("MISC",)
# What a ready model has in its place. A user who teaches a model PRODUCT means its ordinary words too.
_READY_CATCH_ALL = ("NORP", "PRODUCT", "EVENT", "WORK_OF_ART")
_WORD = re.compile(r"\w+")
_LETTERS = re.compile(r"[^\W\d_]{2}")


@dataclass
class Findings:
    masks: list[Mask] = field(default_factory=list)
    forbidden: list[Match] = field(default_factory=list)  # by rules: a mask that lies within one is dropped
    left: list[Range] = field(default_factory=list)  # by the record: cut out of any mask
    unwanted: Counter[str] = field(default_factory=Counter)  # what was found under other labels
    near_misses: list[Entity] = field(default_factory=list)  # what the model thinks possible, below the threshold
    is_kept: bool = False  # copied as it is
    is_settled: bool = False  # by its heading, so that nothing else need read it


class Finder:
    def __init__(self, model: LoadedModel, options: RedactOptions) -> None:
        self._options, self._known, self._unmasked = options, model.config.labels, model.config.unmasked
        self._catch_all = _READY_CATCH_ALL if self._unmasked else _CATCH_ALL
        self._people = [label for label in self._known if is_person(label)]
        self.person = self._people[0] if self._people else PERSON
        with_rules = model.pipeline(PredictOptions(rules=options.rules))
        options.check_labels([*self._known, *with_rules.rule_labels, *IDENTIFIERS, self.person])
        self._matcher = with_rules.matcher
        self._pipeline = model.pipeline(PredictOptions(consistent=options.consistent))
        self._own = [label for label in self._known if self.is_wanted(label)]
        self._kept = {name.casefold() for name in options.keep or ()}
        self.vocabulary = Vocabulary(model.tokenizer)

    def is_wanted(self, label: str) -> bool:
        return label not in self._unmasked if self._options.labels is None else label in self._options.labels

    def find(self, records: Sequence[Record], threshold: float, with_near_misses: bool) -> list[list[Findings]]:
        """Search each field of each record. The model reads them together, and each distinct text once."""
        findings = [list(self._without_model(record)) for record in records]
        waiting: dict[tuple[str, bool, tuple[Match, ...]], list[tuple[Field, Findings]]] = defaultdict(list)
        for own, found in zip(chain(*(record.fields for record in records)), chain(*findings), strict=True):
            if found.is_settled:
                continue
            if (text := _for_the_model(own)) is None:
                self._add_identifiers(own, found, ())
            else:
                waiting[text, own.role is Role.FILE_NAME, tuple(found.forbidden)].append((own, found))
        queries = [
            Query(Document(text), (), forbidden_of(Matches([], list(rules)), self._known)) for text, _, rules in waiting
        ]
        floor = max(threshold * _FLOOR_SHARE, LEAST_MASK_THRESHOLD)
        for sharing, prediction in zip(waiting.values(), self._pipeline.run(queries, floor), strict=True):
            # A firm or a product in a file's name is masked only if the file names it too.
            is_file_name = sharing[0][0].role is Role.FILE_NAME and bool(self._people)
            words = WordProbabilities.of(prediction, [x for x in self._own if not is_file_name or x in self._people])
            places = [(each.start, each.end) for each in prediction.entities if _PLACE.fullmatch(each.label)]
            for own, found in sharing:
                least = max(threshold, _SURE) if own.role in (Role.HEADING, Role.FILE_NAME) else threshold
                names = [each for each in words.stretches(least) if self._may_be_name(each, own)]
                found.masks += [self._mask_of(each, own.text) for each in names]
                found.unwanted.update(each.label for each in prediction.entities if not self.is_wanted(each.label))
                found.near_misses = words.stretches(floor) if with_near_misses else []
                self._add_identifiers(own, found, places)
        return findings

    def _mask_of(self, stretch: Entity, text: str) -> Mask:
        start, end = stretch.start, stretch.end
        if stretch.label in self._people:
            start, end = whole_name(text, start, end, self.vocabulary.is_word)
        return Mask(start, end, stretch.label, Source.MODEL)

    def _may_be_name(self, stretch: Entity, own: Field) -> bool:
        """A mask spreads over its record, so marks and function words get none.

        Nor, under the default labels, do ordinary words that only their capitals made a tagger suspect, unless it
        takes them for a person or is sure of a firm or a place: `Purchase Price` is nobody's.
        """
        words = [word.lower() for word in _WORD.findall(stretch.text) if not word.isdigit()]
        if (
            not _WORD.search(stretch.text)
            or stretch.text in FUNCTION_WORDS
            or stretch.text == "I"
            or stretch.text.lower().rstrip(".") in FIELD_WORDS
        ):
            return False
        is_cell = own.role is Role.HEADING or (own.role is Role.VALUE and own.text.islower())
        # With no context, a tagger takes `ok` or `City` for a name.
        if is_cell and stretch.text == own.text.strip() and len(words) == 1 and self.vocabulary.is_common(words[0]):
            return not (is_person(stretch.label) or is_organisation(stretch.label) or _PLACE.fullmatch(stretch.label))
        if self._options.labels is not None or self._options.recall is not None or AMBIGUOUS.issuperset(words):
            return True
        is_coarse = is_organisation(stretch.label) or _PLACE.fullmatch(stretch.label)
        is_suspect = stretch.label in self._catch_all or (is_coarse and (stretch.score or 0) < _SURE_OF_ORDINARY)
        return not (is_suspect and all(map(self.vocabulary.is_word, words)))

    def probabilities(self, documents: Iterable[Document]) -> Iterator[WordProbabilities]:
        """Yield what a threshold is chosen from. What is masked at any threshold has the probability 1."""
        for prediction in self._pipeline.run(map(Query, documents), LEAST_MASK_THRESHOLD):
            own = Field(prediction.document.text)
            self._add_identifiers(own, found := self._by_the_user(own, ""), ())
            words = WordProbabilities.of(prediction, [*self._own, ""])
            for mask in found.masks:
                words.by_label[slice(*prediction.layout.touched(mask.start, mask.end)), -1] = 1
            yield words

    def _without_model(self, record: Record) -> Iterator[Findings]:
        beside = None  # the label that the value before gives, as in {"name": "dob", "value": …}
        for own in record.fields:
            if self._is_kept(own):
                yield Findings(is_kept=True, is_settled=True)
                continue
            found, text = self._by_the_user(own, record.place), own.text
            if own.role in (Role.VALUE, Role.NUMBER):
                label = beside if beside and fits(beside, text) else personal_label(own.names, text)
                # Under `name`, `dob` is a heading, but `Born` and `Street` are surnames.
                found.is_settled = is_heading(text) and (label is None or text.islower())
                beside = label_of(text) if found.is_settled else None
                if label and text.strip() and not found.is_settled:
                    start, label = len(text) - len(text.lstrip()), self.person if label == PERSON else label
                    self._add(found, start, len(text.rstrip()), label, Source.COLUMN)
                    found.is_settled = self.is_wanted(label)
            yield found

    def _is_kept(self, own: Field) -> bool:
        if own.role is Role.HEADING and (own.text.casefold() in self._kept or is_heading(own.text)):
            return True
        names = [name.casefold() for name in own.names]
        return not self._kept.isdisjoint([*names, *(".".join(names[:size]) for size in range(2, len(names) + 1))])

    def _by_the_user(self, own: Field, place: str) -> Findings:
        found = Findings()
        if any(own.constraints.values()):
            query = checked_query(Document(own.text, extra=own.constraints, source=place))
            found.masks += [Mask(start, end, label or "MASKED", Source.USER) for start, end, label in query.forced]
            found.left += [(start, end) for start, end, _ in query.forbidden]
        if self._matcher:
            matches = self._matcher.find(own.text)
            found.masks += [Mask(*match, Source.USER) for match in matches.found]
            found.forbidden = matches.forbidden
        return found

    def _add_identifiers(self, own: Field, found: Findings, places: Sequence[Range]) -> None:
        if not self._options.identifiers or (own.role is not Role.TEXT and _FIGURE.fullmatch(own.text.strip())):
            return
        matches = _identifiers_in(own, places, self.person)
        done = 0
        for start, end, label in sorted(matches, key=lambda each: (each.start, -each.end)):
            if end > done or self.is_wanted(label):  # what is left is counted once
                self._add(found, start, end, label, Source.IDENTIFIER)
            done = max(done, end)
        for start, end in find_people(own.text, self.vocabulary.is_common) if self.is_wanted(self.person) else ():
            self._add(found, start, end, self.person, Source.IDENTIFIER)

    def _add(self, found: Findings, start: int, end: int, label: str, source: Source) -> None:
        if self.is_wanted(label):
            found.masks.append(Mask(start, end, label, source))
        else:
            found.unwanted[label] += 1


def _identifiers_in(own: Field, places: Sequence[Range], person: str) -> list[Match]:
    text = own.text
    if own.role is Role.FILE_NAME:
        found = (each for each in find_identifiers(text) if each.label not in ("URL", "SECRET"))
        return [each for each in found if each.label != "ID" or not _SERIAL.fullmatch(text[each.start : each.end])]
    # A column's name is a cue for a long number, as in `total: 1200000000`.
    cue = f"{words_of(own.names[-1])}: " if own.names and own.role is not Role.TEXT and text.isdigit() else ""
    found = (each for each in find_identifiers(cue + text, places, person) if each.start >= len(cue))
    return [Match(start - len(cue), end - len(cue), label) for start, end, label in found]


def _for_the_model(own: Field) -> str | None:
    """Return the text as the model reads it, with the same offsets."""
    # Keys such as `order_id` are the program's, not names.
    if own.role is Role.NUMBER or not own.text.strip() or (own.role is not Role.TEXT and not _LETTERS.search(own.text)):
        return None
    if own.role is Role.HEADING and re.fullmatch(r"[a-z_][\w.-]*", own.text, re.ASCII):
        return None
    return _BETWEEN_WORDS.sub(" ", own.text) if own.role is Role.FILE_NAME else own.text
