"""The counts that the publishers of real corpora and exports give."""

import pytest

from spansieve.formats import read
from tests.formats.helpers import found
from tests.support import SHARED, needs_shared

pytestmark = needs_shared

# Sentences and entities.
CORPORA = {
    "conll2003": {"train": (14041, 23499), "dev": (3250, 5942), "test": (3453, 5648)},
    "conllpp": {"dev": (3250, 5942), "test": (3453, 5702)},
    "tdmsci": {"train": (1523, 2175), "test": (487, 762)},
    "wnut17": {"train": (3394, 1975), "dev": (1009, 836), "test": (1287, 1079)},
    "crossner_ai": {"train": (100, 532), "dev": (350, 1549), "test": (431, 1809)},
    "crossner_literature": {"train": (100, 541), "dev": (400, 2130), "test": (416, 2266)},
    "mit_movie_trivia": {"train": (7816, 23030), "test": (1953, 5686)},
    "aqmar": {"train": (1328, 3088), "dev": (710, 1212), "test": (605, 1574)},
    "wojood_sample": {"train": (1114, 2883), "dev": (158, 470), "test": (357, 870)},
    "uner_en_ewt": {"dev": (2001, 966), "test": (2077, 1088)},
    "uner_zh_gsdsimp": {"train": (3997, 6118), "dev": (500, 753), "test": (500, 763)},
    "genia_nested": {"dev": (1765, 4714), "test": (1732, 5119)},
    "scierc": {"train": (1861, 5598), "dev": (275, 811), "test": (551, 1685)},
}
EXPORTS = {
    "doccano/user_english_news.jsonl": 61,
    "label_studio/user_export.json": 103,
    "label_studio/two_annotators_relations.json": 5,
    "prodigy/food_ingredients.jsonl": 163,
    "spacy/tuples.json": 8,
    "brat/tdmsci_test.ann": 762,
    "brat/discontinuous_PMC9154801.ann": 69,
    "gliner/sample_data.json": 236,
    "kaggle_csv/gmb_ner_dataset.csv": 943,
}


@pytest.mark.parametrize("corpus", CORPORA)
def test_corpus(corpus):
    for split, counts in CORPORA[corpus].items():
        [path] = (SHARED / "corpora" / corpus).glob(f"{split}.*")
        documents = list(read(path))
        assert (sum(len(document.sentences) for document in documents), len(found(documents))) == counts


@pytest.mark.parametrize("name", EXPORTS)
def test_export(name):
    assert len(found(read(SHARED / "formats" / name))) == EXPORTS[name]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("corpora/conll2003/dev.txt", "corpora/conllpp/dev.txt"),
        ("formats/spacy/v2_training.json", "formats/spacy/sent_per_line.iob"),
    ],
)
def test_the_same_data_in_two_forms(first, second):
    assert found(read(SHARED / first)) == found(read(SHARED / second)) != []


def test_integer_tags_with_their_names():
    folder, names = SHARED / "formats" / "huggingface", "O,B-ORG,B-MISC,B-PER,I-PER,B-LOC,I-ORG,I-MISC,I-LOC"
    numbered = list(read(folder / "tner_int_tags.jsonl", tag_names=names))
    assert found(numbered[:100]) == found(list(read(folder / "string_labels.jsonl"))[:100]) != []
