import json
import re
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqscore.scoring import score_label_sequences

from spansieve import Document, Entity, InputError
from spansieve.evaluation import score
from spansieve.evaluation.counts import Scores
from spansieve.formats import read
from tests.formats.helpers import command, jsonl, save
from tests.support import SHARED, needs_shared

TEXT = "a b c d e f g h"
TAG = st.sampled_from(["O", "B-A", "I-A", "B-B", "I-B"])
SPANS = st.sets(st.tuples(st.integers(0, 4), st.integers(1, 3), st.sampled_from("AB")), max_size=4).map(
    lambda spans: [(start, start + width, label) for start, width, label in spans]
)


def document(*spans, **fields):
    """Spans count the words of TEXT."""
    return Document(TEXT, [Entity(2 * a, 2 * b - 1, TEXT[2 * a : 2 * b - 1], label) for a, b, label in spans], **fields)


@pytest.mark.parametrize(("flags", "repair"), [([], "conlleval"), (["--strict", "--tag-scheme", "iob2"], "discard")])
@given(sentences=st.lists(st.lists(st.tuples(TAG, TAG), min_size=1, max_size=8), min_size=1, max_size=4))
def test_agrees_with_seqscore(flags, repair, sentences):
    gold, predicted = ([[pair[side] for pair in sentence] for sentence in sentences] for side in (0, 1))
    expected, _ = score_label_sequences(predicted, gold, "BIO", repair=repair)
    content = "\n".join("".join(f"w {truth} {guess}\n" for truth, guess in sentence) for sentence in sentences)
    figures = json.loads(command("score", "-", "--json", *flags, stdin=content))
    assert set(figures["labels"]) == set(expected.type_scores)
    for ours, theirs in [(figures, expected), *((figures["labels"][x], s) for x, s in expected.type_scores.items())]:
        assert [ours[key] for key in ("precision", "recall", "f1", "support")] == pytest.approx(
            [theirs.precision, theirs.recall, theirs.f1, theirs.total_ref]
        )


@needs_shared
def test_reproduces_conlleval():
    folder = SHARED / "corpora" / "conlleval"
    figures, expected = (
        json.loads(command("score", folder / "output.txt", "--json")),
        (folder / "expected.txt").read_text(),
    )
    assert "with {support} phrases; found: {predicted} phrases; correct: {correct}.".format(**figures) in expected
    rows = re.findall(r"(?:(\w+):|;) precision: +([\d.]+)%; recall: +([\d.]+)%; FB1: +([\d.]+)", expected)
    assert [label for label, *_ in rows] == ["", *figures["labels"]]
    for label, *printed in rows:
        scores = figures["labels"][label] if label else figures
        assert [f"{100 * scores[key]:.2f}" for key in ("precision", "recall", "f1")] == printed


def test_the_repair_rule_is_stated_and_strict_mode_offered(tmp_path):
    gold, predicted = save(tmp_path, "New B-LOC\nYork I-LOC\n"), save(tmp_path, "New I-LOC\nYork I-LOC\n", "predicted")
    lenient = command("score", gold, predicted)
    assert re.search(r"F1 100\.00.*as in conlleval; --strict", lenient, re.DOTALL)
    assert "F1 0.00" in command("score", gold, predicted, "--strict")


def test_sorts_errors_and_gives_relaxed_scores():
    gold = document((0, 1, "A"), (1, 2, "A"), (2, 4, "B"), (5, 6, "B"))
    evaluation = score([gold], [document((0, 1, "A"), (1, 2, "B"), (3, 5, "B"), (6, 7, "C"), (7, 8, "C"))])
    assert [error.kind for error in evaluation.errors] == [
        "wrong_label",
        "wrong_boundary",
        "missed",
        "spurious",
        "spurious",
    ]
    assert (evaluation.micro, evaluation.overlap, evaluation.boundary) == (
        Scores(1, 5, 4),
        Scores(2, 5, 4),
        Scores(2, 5, 4),
    )
    assert evaluation.macro == pytest.approx({"precision": 1 / 3, "recall": 1 / 6, "f1": 2 / 9})
    assert evaluation.widths == {1: Scores(1, 4, 3), 2: Scores(0, 1, 1)}


@given(SPANS, SPANS)
def test_every_entity_is_accounted_for_once_in_any_order(gold, predicted):
    evaluation = score([document(*gold)], [document(*predicted)])
    correct = len(set(gold) & set(predicted))
    assert sum(error.gold is not None for error in evaluation.errors) == len(gold) - correct
    assert sum(error.predicted is not None for error in evaluation.errors) == len(predicted) - correct
    assert score([document(*gold[::-1])], [document(*predicted[::-1], *predicted)]).to_dict() == evaluation.to_dict()


@given(SPANS, SPANS)
def test_overlap_matches_as_many_as_enumeration(gold, predicted):
    exact = set(gold) & set(predicted)
    left, right = list(set(gold) - exact), [*set(predicted) - exact, *[(0, 0, "")] * 4][:4]
    best = max(
        sum(a[2] == b[2] and a[0] < b[1] and b[0] < a[1] for a, b in zip(left, order, strict=False))
        for order in permutations(right)
    )
    assert score([document(*gold)], [document(*predicted)]).overlap.correct == len(exact) + best


def test_predictions_on_what_was_not_annotated_do_not_count():
    gold = document((0, 1, "A"), annotated_labels=["A"], annotated_regions=[(0, 5)])
    assert score([gold], [document((0, 1, "A"), (1, 2, "B"), (6, 7, "A"), (2, 3, "A"))]).micro == Scores(1, 2, 1)


def test_nothing_to_score_gives_zeros():
    figures = score([], []).to_dict()
    assert (figures["f1"], figures["macro"]["f1"], figures["f1_interval"]) == (0, 0, None)


def test_texts_may_differ_in_white_space_and_in_where_documents_end():
    gold = read([{"text": "Hi, Ada.\nIn Oslo.", "label": [[4, 7, "PER"], [12, 16, "LOC"]]}])
    predicted = read([{"tokens": ["Hi", ",", "Ada", "."], "tags": ["O", "O", "B-PER", "O"]}, {"text": "In Oslo ."}])
    assert score(gold, predicted).micro == Scores(1, 1, 2)


@pytest.mark.parametrize(("texts", "message"), [(["a", "x"], ":2 has 'x'"), (["a"], "the predictions have ended")])
def test_other_texts_are_refused(texts, message):
    with pytest.raises(InputError, match=message):
        score(read(["a", "b"]), read(texts))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a B-NP B-PER\nb B-VP O\n", "only one set"),
        ("a B-PER\nb O\n", "only one set"),
        (jsonl({"text": "a"}), "only one set"),
    ],
)
def test_one_file_needs_two_columns_of_entities(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        command("score", save(tmp_path, content))


def test_plain_text_is_not_gold(tmp_path):
    with pytest.raises(InputError, match="no annotation"):
        command("score", save(tmp_path, "Ada moved."), save(tmp_path, jsonl({"text": "Ada moved."}), "predicted"))


def evaluate(hits):
    """One entity a document, found or mislabelled, so that F1 is the share of hits."""
    return score([document((0, 1, "A"))] * len(hits), [document((0, 1, "A" if hit else "B")) for hit in hits])


def test_the_interval_is_that_of_a_proportion():
    margin = 1.96 * (0.8 * 0.2 / 400) ** 0.5
    assert evaluate([True] * 320 + [False] * 80).f1_interval == pytest.approx((0.8 - margin, 0.8 + margin), abs=0.005)


def test_the_paired_test_is_that_of_enumeration():
    first, second = [True] * 28 + [False] * 2, [True] * 21 + [False] * 7 + [True] * 2
    exact = np.mean([abs(sum(signs)) >= 5 for signs in product((1, -1), repeat=9)])
    comparison = evaluate(first).compare(evaluate(second))
    assert (comparison.difference, comparison.p_value) == (pytest.approx(5 / 30), pytest.approx(exact, abs=0.02))
    assert evaluate(first).compare(evaluate(first)).p_value == 1
    with pytest.raises(InputError, match="different gold"):
        evaluate(first).compare(evaluate(first[1:]))


def test_the_command_compares_two_systems(tmp_path):
    gold, other = save(tmp_path, "a B-X\n\nb B-X\n"), save(tmp_path, "a B-X\n\nb O\n", "other")
    figures = json.loads(command("score", gold, gold, "--against", other, "--json"))
    assert (figures["resampled"], figures["comparison"]["difference"]) == ("sentences", pytest.approx(1 / 3))
