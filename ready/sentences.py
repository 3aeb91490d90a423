"""The sentences that the ready models learn from: the teacher's labels, with people's own on the tweets."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path
from sys import intern
from typing import NamedTuple

import spansieve
from ready.passages import Passage
from ready.teach import LABELS, Labels, labelled
from spansieve import Document
from spansieve.text.duplicates import letters
from spansieve.text.layout import lay_out
from spansieve.text.splitter import Splitter

SPLITTER = Splitter(addresses=True, ampersands=True)
NAMES, PLACES = LABELS[: LABELS.index("DATE")], ("GPE", "LOC", "FAC")
UNKNOWN = "?"  # where the teacher sees a name, and the corpus's annotators did not
MEASURED = ("uner_en_ewt/*.iob2", "wnut17/dev.txt", "wnut17/test.txt", "conll2003/*.txt", "crossner_*/*.txt")
_LONGEST = 120  # words
_SHORTEST_SHARED = 30  # letters; a shorter sentence, such as "Thanks!", is in two corpora by chance
_GOLD = {
    "PER": "PERSON",
    "person": "PERSON",
    "ORG": "ORG",
    "corporation": "ORG",
    "group": "ORG",
    "LOC": "GPE",
    "location": "GPE",
    "product": "PRODUCT",
    "creative-work": "WORK_OF_ART",
}
_TWEETS = ("wnut17", "broad_twitter")
_ARTICLE, _POSSESSIVE = re.compile(r"(?i:the) (?=\S)"), re.compile(r"(?<=\w)['’]s?$")


class Sentence(NamedTuple):
    words: Sequence[str]
    spans: Sequence[tuple[int, int, str]]  # in words


def sentences(
    corpora: Path, workers: int, more: Iterable[tuple[str, Passage, Labels]] = ()
) -> dict[str, list[Sentence]]:
    """Give each source's sentences, less those that a corpus for measuring has too."""
    rows = [*labelled(corpora), *more]
    counts = Counter(passage.text[start:end] for _, passage, labels in rows for start, end, _ in labels)
    # OntoNotes takes a possessive into the name. It is the name's own only where it is seldom without it.
    own = {name for name, count in counts.items() if name.endswith("'s") and count > max(2, counts[name[:-2]])}
    texts = [passage.text for _, passage, _ in rows]
    labels = [
        _trimmed(passage.text, _with_gold(passage, labels) if source in _TWEETS else labels, own)
        for source, passage, labels in rows
    ]
    measured, found = _measured(corpora), defaultdict(list)
    with ProcessPoolExecutor(workers) as pool:
        for (source, _, _), cut in zip(rows, pool.map(_cut, texts, labels, chunksize=2000), strict=True):
            found[source] += [sentence for key, sentence in cut if key not in measured]
    return found


def _measured(corpora: Path) -> set[str]:
    documents = (each for pattern in MEASURED for path in corpora.glob(pattern) for each in spansieve.read(path))
    keys = (letters(each.text[start:end]) for each in documents for start, end in each.sentences or ())
    return {key for key in keys if len(key) >= _SHORTEST_SHARED}


def _gold(passage: Passage) -> Iterator[tuple[int, int, str]]:
    tags = [*passage.tags, "O"]
    for first, last in pairwise(index for index, tag in enumerate(tags) if not index or tag[0] != "I"):
        if tags[first] != "O":
            yield passage.words[first][0], passage.words[last - 1][1], _GOLD[tags[first][2:]]


def _with_gold(passage: Passage, labels: Labels) -> Labels:
    """The annotators decide on names, and the teacher on the kind of place and all else. A handle is no name."""
    teacher = {(start, end): label for start, end, label in labels}
    merged = [
        (start, end, teacher[start, end] if label == "GPE" and teacher.get((start, end)) in PLACES else label)
        for start, end, label in _gold(passage)
    ]
    merged += [
        (start, end, UNKNOWN if label in ("PERSON", "ORG", *PLACES) else label)
        for start, end, label in labels
        if not any(start < last and first < end for first, last, _ in merged)
    ]
    return sorted(span for span in merged if "@" not in passage.text[max(span[0] - 1, 0) : span[0] + 1])


def _trimmed(text: str, labels: Labels, with_possessive: set[str]) -> Labels:
    trimmed = []
    for start, end, label in labels:
        if label in NAMES and label != "WORK_OF_ART":
            start += 4 * bool(_ARTICLE.match(text, start, end)) + (text[start] == "#" and end > start + 1)
            if text[start:end] not in with_possessive and (mark := _POSSESSIVE.search(text, start, end)):
                end = mark.start()
        trimmed.append((start, end, label))
    return trimmed


def _cut(text: str, labels: Labels) -> list[tuple[str, Sentence]]:
    layout = lay_out(Document(text), SPLITTER)
    words = list(map(intern, layout.shown_words.texts(layout.shown)))
    spans = [(*layout.touched(start, end), label) for start, end, label in labels]
    spans = [span for span, before in zip(spans, [(0, 0), *spans], strict=False) if before[1] <= span[0] < span[1]]
    edges = [first for first, _ in layout.sentences if not any(start < first < end for start, end, _ in spans)]
    return [
        (letters("".join(words[first:last])), Sentence(words[first:last], _within(spans, first, last)))
        for first, last in pairwise([*edges, len(words)])
        if last - first <= _LONGEST
    ]


def _within(spans: Iterable[tuple[int, int, str]], first: int, last: int) -> list[tuple[int, int, str]]:
    return [(start - first, end - first, label) for start, end, label in spans if first <= start < last]
