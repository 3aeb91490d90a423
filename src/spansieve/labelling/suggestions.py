"""What the page marks in a passage: the rules' matches, phrases labelled before, and two models' entities."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from spansieve.core.document import Document
from spansieve.inference.pipeline import Pipeline
from spansieve.labelling.names import of_ready_model
from spansieve.labelling.passages import Passage, Span
from spansieve.labelling.probe import Reading
from spansieve.labelling.store import Answer, Store
from spansieve.models.loading import load_model
from spansieve.options.prediction import HardwareOptions
from spansieve.options.rules import Rules
from spansieve.storage.hub import READY, Source
from spansieve.structures.filling import take_in_order
from spansieve.text.rules import Matcher
from spansieve.text.tokens import TOKEN

_LONGEST_PHRASE = 12  # tokens
_SHORTEST_CASELESS = 4  # characters; "US" is not "us"
_LIKELY = 0.4  # a span of the probe's that is this likely stays whole, though a known phrase lies within it
_PRIOR_RIGHT, _PRIOR_SHOWN = 3, 4  # of the entities of `en`, before any answer


def phrases_in(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield each run of tokens: what it is compared by, and its range."""
    tokens = list(TOKEN.finditer(text))
    for first, token in enumerate(tokens):
        key = ""
        for last in tokens[first : first + _LONGEST_PHRASE]:
            key += " " * bool(key) + last[0]
            yield key.casefold() if len(key) >= _SHORTEST_CASELESS else key, token.start(), last.end()


class Phrases:
    """The phrases of the answers. A phrase has its latest label, until it has been left bare as often as labelled."""

    def __init__(self) -> None:
        self._counted: set[Answer] = set()
        self._labels: dict[str, list[str]] = defaultdict(list)
        self._bare: Counter[str] = Counter()  # since it was first labelled

    def learn(self, answers: Iterable[Answer]) -> None:
        if not self._counted <= set(answers := list(answers)):  # one was changed or taken back
            self._counted, self._labels, self._bare = set(), defaultdict(list), Counter()
        for answer in (each for each in answers if each not in self._counted):
            labels = {span[:2]: span.label for span in answer.spans}
            for key, start, end in phrases_in(answer.passage.text):
                if label := labels.get((start, end)):
                    self._labels[key].append(label)
                elif key in self._labels and not any(start < last and first < end for first, last in labels):
                    self._bare[key] += 1
            self._counted.add(answer)

    def find(self, text: str) -> list[Span]:
        known = ((key, start, end) for key, start, end in phrases_in(text) if key in self._labels)
        found = [
            Span(a, b, self._labels[key][-1], 1.0) for key, a, b in known if len(self._labels[key]) > self._bare[key]
        ]
        return sorted(found, key=lambda span: span.start - span.end)


class Suggester:
    def __init__(self, store: Store, rules: Rules | None, is_english: bool) -> None:
        self._store, self._is_english, self._phrases = store, is_english, Phrases()
        self._matcher = Matcher(rules or ())
        self._by_ready_model: dict[str, list[Span]] = {}

    @cached_property
    def _ready_model(self) -> Pipeline:
        return load_model(Source(str(READY["en"])), HardwareOptions(threads=1)).pipeline()

    def given(self, passage: Passage) -> list[Span]:
        """Give the input's own entities, as far as they have one of the labels."""
        return self._with_our_labels(passage.given, self._store.renamed)

    def suggest(self, passage: Passage, reading: Reading) -> list[Span]:
        """A span is worth showing if it is likelier to save an edit than to cost one."""
        if given := self.given(passage):
            return given
        self._phrases.learn(self._store.answers.values())
        found, forbidden = self._matcher.find(passage.text)
        likely = [guess[:2] for guess in reading.guesses if guess.is_entity > _LIKELY]
        known = self._phrases.find(passage.text)
        inner = [a for a in known if any(b[0] <= a.start and a.end <= b[1] and b != a[:2] for b in likely)]
        guessed = [Span(*guess[:4]) for guess in reading.guesses if guess.score > 1 - guess.is_entity]
        if not self._store.answers:  # the names alone leave every type in doubt
            guessed = [Span(*guess[:4]) for guess in reading.entities]
        guessed = sorted([*guessed, *self._of_ready_model(passage)], key=lambda span: -(span.score or 0))
        by_rules = self._with_our_labels([Span(*match, 1.0) for match in found], self._store.renamed)
        barred = {(start, end, self._store.renamed.get(label, label)) for start, end, label in forbidden}
        spans = [*by_rules, *(each for each in known if each not in inner), *guessed, *inner]
        spans = self._with_our_labels(spans, {})  # just after a renaming, the probe has the old name
        spans = [each for each in spans if barred.isdisjoint([each[:3], (*each[:2], "")])]
        is_taken = take_in_order([each[:2] for each in spans], may_nest=False) if spans else ()
        return sorted(each for each, taken in zip(spans, is_taken, strict=True) if taken)

    def _of_ready_model(self, passage: Passage) -> list[Span]:
        """Give the entities of `en`, each scored by how often its label has been accepted."""
        if not self._is_english or not (meanings := of_ready_model(self._store.labels)):
            return []
        (found,) = self._ready_model.annotate([Document(passage.text)])
        self._by_ready_model[passage.id] = own = [Span(e.start, e.end, e.label, e.score) for e in found.entities]
        shown, right = Counter[str](), Counter[str]()
        for id in self._by_ready_model.keys() & self._store.answers.keys():
            for span in self._with_our_labels(self._by_ready_model[id], meanings, as_they_are=False):
                shown[span.label] += 1
                right[span.label] += span._replace(score=None) in self._store.answers[id].spans
        spans = [
            span._replace(
                score=(span.score or 0) * (right[span.label] + _PRIOR_RIGHT) / (shown[span.label] + _PRIOR_SHOWN)
            )
            for span in self._with_our_labels(own, meanings, as_they_are=False)
        ]
        return [span for span in spans if (span.score or 0) > _LIKELY]

    def _with_our_labels(self, spans: Sequence[Span], names: Mapping[str, str], as_they_are: bool = True) -> list[Span]:
        named = (span._replace(label=names.get(span.label, span.label if as_they_are else "")) for span in spans)
        return [span for span in named if span.label in self._store.labels]
