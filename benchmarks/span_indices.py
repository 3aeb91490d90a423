"""A model's predictions as word indices, which hold none of a corpus's text and can still be scored against it.

python -m benchmarks.span_indices CONLL_FILE SPANS.csv [--model MODEL]

With a model, the spans are written first. Sentences and words count from 0, -DOCSTART- is no sentence, and ends
are exclusive.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import spansieve
from spansieve import Document, Entity
from spansieve.evaluation import Evaluation, score
from spansieve.text.excerpts import sentences_of


def write_spans(predicted: Sequence[Document], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(["sentence", "start", "end", "label"])
        for number, sentence in enumerate(sentences_of(predicted)):
            starts, ends = zip(*sentence.words, strict=True)
            rows.writerows([number, starts.index(e.start), ends.index(e.end) + 1, e.label] for e in sentence.entities)


def score_spans(gold: Sequence[Document], path: Path) -> Evaluation:
    sentences, entities = sentences_of(gold), defaultdict(list)
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            sentence = sentences[number := int(row["sentence"])]
            start, end = sentence.words[int(row["start"])][0], sentence.words[int(row["end"]) - 1][1]
            entities[number].append(Entity(start, end, sentence.text[start:end], row["label"]))
    return score(sentences, [replace(each, entities=entities[number]) for number, each in enumerate(sentences)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("spans", type=Path)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    gold = list(spansieve.read(arguments.corpus))
    if arguments.model:
        write_spans(list(spansieve.load(arguments.model).annotate(gold)), arguments.spans)
    result = score_spans(gold, arguments.spans)
    print(f"Precision {100 * result.precision:.2f}, recall {100 * result.recall:.2f}, F1 {100 * result.f1:.2f}")


if __name__ == "__main__":
    main()
