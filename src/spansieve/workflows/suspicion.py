"""Weighing a model's reading, and the rest of the corpus, against each annotation."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from spansieve.core.document import Document, Entity
from spansieve.evaluation.mistakes import Mistake, find_mistakes
from spansieve.evaluation.pairs import make_pairs, position
from spansieve.evaluation.suspects import Suspect
from spansieve.inference.constraints import Query
from spansieve.inference.pipeline import LEAST_MARGINAL, Pipeline
from spansieve.models.targets import outermost
from spansieve.text.layout import Layout, lay_out
from spansieve.text.splitter import Splitter
from spansieve.workflows.phrases import PhraseLabels

_FLOOR = 0.001
_OUT_OF_REACH = 0.1  # stands in for the marginal of an entity that the model could not have found
_MODEL_WEIGHT = 0.25  # a model's own odds are too extreme
_PRIOR_MENTIONS = 0.3
_OF_GOLD = {"missed": "spurious", "spurious": "missed"}  # what the model misses, the annotation has too much


@dataclass
class Opinion:
    """What models make of one document."""

    document: Document
    entities: list[Entity] = field(default_factory=list)
    marginals: dict[tuple[int, int, str], float] = field(default_factory=dict)
    unjudged: set[tuple[int, int]] = field(default_factory=set)  # gold of a label or a depth that the model lacks

    @cached_property
    def _in_entities(self) -> NDArray[np.float64]:
        totals = np.zeros(len(self.document.text))
        for (start, end, _), marginal in self.marginals.items():
            totals[start:end] += marginal
        return totals

    @cached_property
    def _layout(self) -> Layout:
        return lay_out(self.document, Splitter())

    def disputed_words(self, given: Entity | None, proposed: Entity | None) -> int:
        """How many words would change their label. A model errs on them together, but adds up its odds over them."""
        offsets = sorted(at for e in (given, proposed) if e for at in (e.start, e.end))
        edges: list[int] = self._layout.starts.searchsorted(offsets).tolist()
        agreed = edges[2] - edges[1] if given and proposed and given.label == proposed.label else 0
        return max(1, edges[-1] - edges[0] - agreed)

    def log_odds(self, given: Entity | None, proposed: Entity | None) -> float:
        """For None, the probability is that the other's words lie in no entity."""

        def log(entity: Entity | None, other: Entity | None) -> float:
            if entity is not None:
                return math.log(max(self.marginals.get(position(entity), _FLOOR), LEAST_MARGINAL))
            assert other is not None
            own = self.marginals.get(position(other), 0)
            # Where spans are scored one by one, their sum can pass 1.
            return math.log(
                max(1 - self._in_entities[other.start : other.end].max(), _FLOOR * (1 - own), LEAST_MARGINAL)
            )

        return log(proposed, given) - log(given, proposed)


def ask(pipeline: Pipeline, parts: Sequence[tuple[Opinion, int, Document]]) -> None:
    """Add to each opinion what the model makes of one part of its document, which starts at the given offset."""
    spec, labels = pipeline.config.spec, pipeline.config.labels
    predictions = pipeline.run((Query(part) for _, _, part in parts), _FLOOR, with_gold=True)
    for (opinion, offset, part), prediction in zip(parts, predictions, strict=True):
        marginals = {position(span): marginal for span, marginal in prediction.likely}
        gold = list(map(position, part.entities))
        visible = set(gold if spec.nested else outermost(gold))
        for start, end, label in gold:
            span = prediction.layout.span(start, end)
            is_in_reach = span is not None and span[1] - span[0] <= spec.max_width
            if label not in labels or (start, end, label) not in visible:
                opinion.unjudged.add((start + offset, end + offset))
            else:
                marginals.setdefault((start, end, label), LEAST_MARGINAL if is_in_reach else _OUT_OF_REACH)
        opinion.marginals |= {(a + offset, b + offset, label): p for (a, b, label), p in marginals.items()}
        opinion.entities += [replace(e, start=e.start + offset, end=e.end + offset) for e in prediction.entities]


def ranked(opinions: Sequence[Opinion]) -> list[Suspect]:
    documents = [opinion.document for opinion in opinions]
    phrases = PhraseLabels(documents, [entity.text for opinion in opinions for entity in opinion.entities])
    pairs = make_pairs(documents, [Document(each.document.text, each.entities) for each in opinions])
    disputes = list(map(find_mistakes, pairs))
    # A model has its habits: the more often it disagrees in some way, the less one such disagreement says.
    kinds = Counter(mistake.kind for disputed in disputes for mistake in disputed)
    rarity = {kind: math.log(kinds.total() / count) for kind, count in kinds.items()}
    suspects = []
    for number, (opinion, disputed) in enumerate(zip(opinions, disputes, strict=True)):
        taken = opinion.unjudged | {(e.start, e.end) for each in disputed for e in (each.gold, each.predicted) if e}
        for mistake in [*disputed, *_against_the_usual(phrases, number, opinion.document, taken)]:
            given, proposed = mistake.gold, mistake.predicted
            if opinion.unjudged.isdisjoint((e.start, e.end) for e in (given, proposed) if e):
                odds_a_word = opinion.log_odds(given, proposed) / opinion.disputed_words(given, proposed)
                score = _MODEL_WEIGHT * odds_a_word + rarity.get(mistake.kind, 0)
                score += _phrase_odds(phrases, number, proposed) - _phrase_odds(phrases, number, given)
                suspects.append(
                    Suspect(
                        _OF_GOLD.get(mistake.kind, mistake.kind), given, proposed, round(score, 4), opinion.document
                    )
                )
    return sorted(suspects, key=lambda suspect: -suspect.score)


def _phrase_odds(phrases: PhraseLabels, number: int, entity: Entity | None) -> float:
    """The log of how much more often the phrase has this label elsewhere than it is bare."""
    if entity is None:
        return 0
    others = phrases.elsewhere(number, entity)
    return math.log((others[entity.label] + _PRIOR_MENTIONS) / (others[None] + _PRIOR_MENTIONS))


def _against_the_usual(
    phrases: PhraseLabels, number: int, document: Document, taken: set[tuple[int, int]]
) -> Iterator[Mistake]:
    """The mentions, outside the `taken` ranges, of a phrase that is more often labelled in another way."""
    for (start, end), label in phrases.mentions[number].items():
        text = document.text[start:end]
        others = phrases.elsewhere(number, Entity(start, end, text, label or ""))
        usual = max(others, key=others.__getitem__, default=label)
        if others[usual] > others[label] and (start, end) not in taken:
            given, proposed = (None if each is None else Entity(start, end, text, each) for each in (label, usual))
            yield Mistake("inconsistent", document, given, proposed)
