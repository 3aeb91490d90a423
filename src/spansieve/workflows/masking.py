"""Masking the words that may lie in a wanted entity."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from spansieve.core.document import Document, Entity
from spansieve.inference.constraints import Query
from spansieve.inference.pipeline import LoadedModel
from spansieve.inference.prediction import Prediction
from spansieve.inference.rules import forbidden_of, with_rules_read
from spansieve.options.prediction import PredictOptions
from spansieve.options.rules import Rule, Rules
from spansieve.options.workflows import LEAST_MASK_THRESHOLD, RedactOptions
from spansieve.text.rules import Match, Matcher, Matches, not_forbidden
from spansieve.text.tokens import spaced

_NOT_A_LINE_END = regex.compile(r"[^\r\n]")


class WordProbabilities(NamedTuple):
    prediction: Prediction
    by_label: NDArray[np.float64]  # (words, wanted labels)

    @property
    def totals(self) -> NDArray[np.float64]:
        """For each word, that of lying in any wanted entity."""
        totals: NDArray[np.float64] = np.minimum(self.by_label.sum(axis=1), 1)
        return totals


class Masker:
    """A rule's match is masked beside the model's words. As a constraint, "Smith" would uncover "John" before it."""

    def __init__(self, model: LoadedModel, options: RedactOptions) -> None:
        with_rules = with_rules_read(PredictOptions(labels=options.labels, rules=options.rules))
        self._matcher = model.pipeline(with_rules).matcher
        rules = with_rules.rules if isinstance(with_rules.rules, Rules) else Rules()
        self._known, self._style = model.config.labels, options.style
        self.labels = list(dict.fromkeys(options.labels or [*self._known, *rules.labels]))
        own = tuple(label for label in self.labels if label in self._known)
        self._pipeline = model.pipeline(PredictOptions(labels=own, consistent=options.consistent))

    def probabilities(self, documents: Iterable[Document]) -> Iterator[WordProbabilities]:
        waiting: deque[Matches] = deque()

        def queries() -> Iterator[Query]:
            for document in documents:
                waiting.append(self._matcher.find(document.text) if self._matcher else Matches([], []))
                yield Query(document, (), forbidden_of(waiting[-1], self._known))

        column_of = {label: number for number, label in enumerate(self.labels)}
        for prediction in self._pipeline.run(queries(), LEAST_MASK_THRESHOLD):
            layout = prediction.layout
            by_label = np.zeros((len(layout.words), len(self.labels)))
            for span, marginal in prediction.likely:
                by_label[slice(*layout.touched(span.start, span.end)), column_of[span.label]] += marginal
            matches = waiting.popleft()
            _share_among_mentions(prediction, by_label, matches.forbidden)
            for start, end, label in matches.found:
                if label in column_of:
                    by_label[slice(*layout.touched(start, end)), column_of[label]] += 1
            yield WordProbabilities(prediction, by_label)

    def stretches(self, words: WordProbabilities, threshold: float) -> list[Entity]:
        """The runs of masked words. One ends with its sentence, and where one entity follows another."""
        prediction, layout = words.prediction, words.prediction.layout
        edges = [layout.touched(entity.start, entity.end) for entity in prediction.entities]
        cuts = {first for first, _ in layout.sentences} | ({first for first, _ in edges} & {last for _, last in edges})
        runs: list[list[int]] = []
        for word in np.flatnonzero(words.totals >= threshold).tolist():
            if runs and runs[-1][1] == word and word not in cuts:
                runs[-1][1] += 1
            else:
                runs.append([word, word + 1])
        stretches = []
        for first, last in runs:
            (start, end), label = layout.characters(first, last), words.by_label[first:last].sum(axis=0).argmax()
            stretches.append(Entity(start, end, prediction.document.text[start:end], self.labels[label]))
        return stretches

    def masked(self, document: Document, stretches: Sequence[Entity]) -> Document:
        """The document with a placeholder for each stretch. Its entities are those, and it has no words of its own."""
        numbered: dict[str, str] = {}
        counts = dict.fromkeys(self.labels, 0)
        parts, placeholders, done, length = [], [], 0, 0
        for stretch in stretches:
            if self._style == "blocks":
                shown = _NOT_A_LINE_END.sub("█", stretch.text)
            elif self._style == "label":
                shown = f"[{stretch.label}]"
            elif (name := spaced(stretch.text).casefold()) in numbered:
                shown = numbered[name]
            else:
                counts[stretch.label] += 1
                shown = numbered[name] = f"[{stretch.label}_{counts[stretch.label]}]"
            parts += [document.text[done : stretch.start], shown]
            done, length = stretch.end, length + stretch.start - done + len(shown)
            placeholders.append(Entity(length - len(shown), length, shown, stretch.label))
        text = "".join([*parts, document.text[done:]])
        return replace(document, text=text, entities=placeholders, words=None, sentences=None, annotated_regions=None)


def _share_among_mentions(prediction: Prediction, by_label: NDArray[np.float64], forbidden: Sequence[Match]) -> None:
    """Raise every mention of a name that was found to its likeliest one: a single one left showing gives it away."""
    layout, mentions = prediction.layout, defaultdict[str, list[slice]](list)
    names = Matcher([Rule(label, text) for label, text in {(each.label, each.text) for each in prediction.entities}])
    for start, end, _ in not_forbidden(names.find(prediction.document.text).found, forbidden):
        if by_label[place := slice(*layout.touched(start, end))].size:
            mentions[spaced(prediction.document.text[start:end])].append(place)
    surest = [max((by_label[place].min(axis=0) for place in places), key=np.sum) for places in mentions.values()]
    for places, least in zip(mentions.values(), surest, strict=True):
        for words in (by_label[place] for place in places):
            words[words.sum(axis=1) < least.sum()] = least
