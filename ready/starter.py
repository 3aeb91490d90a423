"""Rebuild MiniLM-L6's starter, from gold corpora of many types and the teacher's labels for text in its real case.

    python -m ready.starter CORPORA --out DIR --precision bfloat16

The shipped one saw 25,530 sentences, from another sample of the teacher's labels. RoBERTa-base's saw 11,030:

    spansieve pretrain multiconer2_en/train.txt snips/train.jsonl bionlp13cg/train.txt --sentences 4000 \\
        $(printf -- '--exclude %s ' {crossner_*,bc5cdr}/*.txt genia_nested/*.jsonl) --out roberta-base
"""

import argparse
import random
import re
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import spansieve
from ready.teach import labelled
from spansieve import Document, Entity
from spansieve.options.training import FAST_ENCODER
from spansieve.text.excerpts import sentences_of

# A starter reads a type by its name. Bare numbers are no entities to most users, and are left out.
NAMES = {
    "PERSON": "person",
    "ORG": "organisation",
    "GPE": "country or city",
    "LOC": "location",
    "FAC": "building",
    "NORP": "nationality",
    "PRODUCT": "product",
    "EVENT": "event",
    "WORK_OF_ART": "work of art",
    "LAW": "law",
    "LANGUAGE": "language",
    "DATE": "date",
    "TIME": "time",
    "MONEY": "money",
}
GOLD = {"multiconer2_en/train.txt": 6000, "snips/train.jsonl": 2500, "bionlp13cg/train.txt": 3033}  # sentences
PARTIAL = {"fewnerd_inter/part_a.txt": 2500, "fewnerd_inter/part_b.txt": 2500}
TEACHER = {
    "wikipedia_rare": 4200,
    "redocred": 2200,
    "wikigold": 1000,
    "broad_twitter": 800,
    "wnut17": 500,
    "sec_filings": 300,
}
MEASURED = ("crossner_*/*.txt", "bc5cdr/*.txt", "genia_nested/*.jsonl", "tdmsci/*.txt", "conll2003/*.txt")
_NAME_WITHIN = re.compile(r"(?:[Tt]he )?(.+?)(?:['’]s)?", re.DOTALL)  # OntoNotes takes these in, and users do not


def teacher_sentences(corpora: Path) -> list[Document]:
    documents, chosen = defaultdict(list), []
    for source, passage, labels in labelled(corpora):
        names = ((_NAME_WITHIN.fullmatch(passage.text, start, end), label) for start, end, label in labels)
        entities = [Entity(*name.span(1), name[1], NAMES[label]) for name, label in names if label in NAMES]
        documents[source].append(Document(passage.text, entities))
    for source, count in TEACHER.items():
        sentences = [each for each in sentences_of(documents[source]) if each.entities]
        chosen += random.Random(0).sample(sentences, min(count, len(sentences)))
    return chosen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--precision")
    arguments = parser.parse_args()
    with TemporaryDirectory() as work:

        def sample(name: str, sentences: list[Document], count: int) -> Path:
            (path := Path(work, name).with_suffix(".jsonl")).parent.mkdir(exist_ok=True)
            spansieve.write(random.Random(0).sample(sentences, min(count, len(sentences))), path)
            return path

        gold, partial = (
            [sample(name, sentences_of(list(spansieve.read(arguments.corpora / name))), n) for name, n in sizes.items()]
            for sizes in (GOLD, PARTIAL)
        )
        gold.append(sample("teacher/model-labelled", teacher_sentences(arguments.corpora), sum(TEACHER.values())))
        exclude = [path for pattern in MEASURED for path in sorted(arguments.corpora.glob(pattern))]
        options = {"encoder": FAST_ENCODER, "precision": arguments.precision, "resume": True}
        spansieve.pretrain(*gold, out=arguments.out, partial=partial, exclude=exclude, **options)


if __name__ == "__main__":
    main()
