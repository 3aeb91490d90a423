"""The full run's predictions are published as word indices, which must give the F1 that the manual reports."""

from dataclasses import replace

import spansieve
from benchmarks.span_indices import score_spans, write_spans
from tests.support import ROOT, SHARED, needs_shared


def test_entities_become_indices_and_are_scored_from_them(tmp_path):
    (tmp_path / "gold.conll").write_text("-DOCSTART- O\n\nAda B-PER\nleft O\n\nfor O\nNew B-LOC\nYork I-LOC\n")
    gold = list(spansieve.read(tmp_path / "gold.conll"))
    predicted = [replace(document, entities=document.entities[1:]) for document in gold]
    write_spans(predicted, tmp_path / "spans.csv")
    assert (tmp_path / "spans.csv").read_text() == "sentence,start,end,label\n1,1,3,LOC\n"
    result = score_spans(gold, tmp_path / "spans.csv")
    assert (result.precision, result.recall) == (1, 0.5)


@needs_shared
def test_the_manual_reports_what_the_spans_score():
    gold = list(spansieve.read(SHARED / "corpora/conll2003/test.txt"))
    result = score_spans(gold, ROOT / "studies/results/conll2003-full/test-spans.csv")
    assert f"test F1 {100 * result.f1:.2f}" in (ROOT / "docs/findings.md").read_text(encoding="utf-8")
