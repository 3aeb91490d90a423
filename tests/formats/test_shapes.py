"""Which key holds the entities, how it lists them, and what their offsets count."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spansieve import InputError
from spansieve.formats import read
from spansieve.formats.check import check_documents
from tests.formats.helpers import TAGS, TEXT, TRIPLES, WORDS, ZOE, found, objects

OLD = [{"start": 0, "end": 3, "label": "ORG", "score": 0.5}]


@pytest.mark.parametrize(
    "value",
    [
        [list(pair) for pair in ZOE],
        [[label, text] for text, label in ZOE],
        dict(ZOE),
        {label: text for text, label in ZOE},
        {"PER": ["Zoë Ek"], "LOC": ["Oslo"], "ORG": [], "MISC": None},
        {"text": ["Zoë Ek", "Oslo"], "type": ["PER", "LOC"]},
        {label: [[start, end]] for start, end, label in TRIPLES},
        [{"entity": text, "types": [label]} for text, label in ZOE],
        objects("value", "entity", triples=ZOE),
        [{"span": [start, end], "type": label} for start, end, label in TRIPLES],
        '```json\n{"entities": [{"name": "Zoë Ek", "type": "PER"}, {"name": "Oslo", "type": "LOC"}]}\n```',
    ],
)
def test_a_way_of_listing_entities_is_read_or_its_key_is_named(value, caplog):
    assert found(read([{"text": TEXT, "entities": value}])) == ZOE
    assert found(read([{"text": TEXT, "answer_of_model": value}])) == []
    assert "'answer_of_model' was not read. If it holds the entities, give it as --tag-column." in caplog.text
    assert found(read([{"text": TEXT, "answer_of_model": value}], tag_column="answer_of_model")) == ZOE


def test_a_key_that_cannot_be_read_is_shown_without_false_advice(caplog):
    assert found(read([{"text": TEXT, "gold": {"found": [{"from": 0, "to": 6}]}, "meta": {"page": 1}}])) == []
    assert "'gold' was not read. It has {'found'" in caplog.text
    assert "--tag-column" not in caplog.text
    assert "meta" not in caplog.text


def test_marks_in_a_string_of_the_record(caplog):
    marked = "<PER>Zoë Ek</PER> left <LOC>Oslo</LOC>"
    assert found(read([{"text": TEXT, "output": marked}])) == ZOE
    assert found(read([{"text": marked}])) == []
    assert "'text' was not read" in caplog.text
    assert found(read([{"text": marked}], tag_column="text")) == ZOE
    [document] = read([{"utt": "去北京吧", "annot_utt": "去 [place : 北京] 吧"}])
    assert (document.text, found([document])) == ("去北京吧", [("北京", "place")])


def test_strings_count_wherever_they_are_whole_words_and_nowhere_else(caplog):
    strings = {"PER": ["Ann", "ann", "Bob"], "LOC": ["New York", "北京"], "TOOL": ["C++", "राम"]}
    [document] = read([{"text": "Ann, Anna and Ann's C++ in New\nYork 在北京市 रामायण", "entities": strings}])
    assert [text for text, _ in found([document])] == ["Ann", "Ann", "C++", "New\nYork", "北京"]
    assert "'Bob' ('PER') is not in its text" in caplog.text
    assert "3 of 7 strings" in caplog.text


@settings(max_examples=100, derandomize=True)
@given(st.text("ab-.", max_size=20), st.sets(st.text("ab-.", min_size=1, max_size=3), min_size=1, max_size=4))
def test_strings_are_found_as_a_plain_search_finds_them(text, strings):
    def is_edge(at):
        return not (0 < at < len(text) and text[at - 1 : at + 1].isalpha())

    ranges = {(at, at + len(each)) for each in strings for at in range(len(text)) if text.startswith(each, at)}
    [document] = read([{"text": text, "entities": {"A": sorted(strings)}}])
    assert {(e.start, e.end) for e in document.entities} == {pair for pair in ranges if all(map(is_edge, pair))}


@pytest.mark.parametrize(
    ("record", "entities"),
    [
        ({"entities": [], "label": TRIPLES, "id": 1}, ZOE),
        ({"entities": OLD, "label": [], "Comments": []}, []),
        ({"entities": OLD, "_input_hash": 1, "answer": "accept"}, []),
        ({"entities": OLD, "tokens": WORDS, "ner_tags": TAGS}, ZOE),
        ({"entities": OLD, "label": ["news"], "labels": [], "mentions": [{"user": "ek"}]}, [("Zoë", "ORG")]),
        ({"entities": [[0, 3, "ORG"]], "label": TRIPLES}, [("Zoë", "ORG")]),
    ],
)
def test_a_persons_key_wins_over_a_models(record, entities):
    assert found(read([{"text": TEXT, **record}])) == entities


@pytest.mark.parametrize(
    "record",
    [
        {"content": TEXT, "annotation": None, "extras": None},
        {"text": TEXT, "annotation": None, "prediction": [["PER", 0, 6]], "status": "Default"},
        {"text": TEXT, "annotation": TRIPLES, "status": "Discarded"},
        {"fields": {"text": TEXT}, "responses": {}},
        {"source": TEXT, "job-metadata": {"failure-reason": "expired"}},
    ],
)
def test_a_record_that_nobody_annotated_is_left_out(record, caplog):
    assert list(read([record])) == []
    assert "left out" in caplog.text


def test_doccanos_graphemes_are_named_and_read():
    record = {"text": "👩‍👩‍👧 Zoë Ek left Oslo", "label": [[2, 8, "PER"], [14, 18, "LOC"]], "Comments": []}
    with pytest.raises(InputError, match="Give --offsets graphemes"):
        list(read([record]))
    assert found(read([record], offsets="graphemes")) == ZOE


def test_offsets_that_were_imported_into_doccano_stay(caplog):
    records = [{"text": f"😀 {TEXT}", "label": [[2, 8, "PER"]]}, {"text": "😀在北京市", "label": [[2, 4, "LOC"]]}]
    assert found(read([record | {"Comments": []} for record in records])) == [ZOE[0], ("北京", "LOC")]
    assert not caplog.text


def test_right_offsets_in_a_text_with_crlf_stay():
    assert found(read([{"text": "a\r\nb\r\nc d e", "label": [[6, 7, "X"]]}])) == [("c", "X")]


def test_label_studios_html_keeps_its_paragraphs_apart():
    value = {"globalOffsets": {"start": 8, "end": 12}, "text": "Oslo", "hypertextlabels": ["LOC"]}
    task = {"data": {"page": "<p>Bo &amp; <b>Ek</b>.</p><p>Oslo</p>"}, "annotations": [{"result": [{"value": value}]}]}
    [document] = read([task])
    assert (document.text, found([document])) == ("Bo & Ek.\nOslo", [("Oslo", "LOC")])


def test_bioc_counts_from_the_start_of_the_article():
    annotation = {"infons": {"type": "LOC"}, "text": "Oslo", "locations": [{"offset": 18, "length": 4}]}
    passages = [{"offset": 0, "text": "Title"}, {"offset": 6, "text": TEXT, "annotations": [annotation]}]
    assert found(read([{"id": "1", "passages": passages}])) == ZOE[1:]


@pytest.mark.parametrize(
    ("record", "name"),
    [
        ({"projectFileVersion": "1", "assets": {"documents": [{"location": "a.txt"}]}}, "Azure"),
        ({"source-ref": "s3://a/b.txt"}, "Ground Truth"),
        ({"messages": [{"content": "Find the names"}]}, "a conversation"),
    ],
)
def test_an_export_without_its_texts_is_refused_by_name(record, name):
    with pytest.raises(InputError, match=re.escape(name)):
        list(read([record]))


@pytest.mark.parametrize(
    "other",
    [
        {"privacy_mask": objects("start", "end", "label", triples=TRIPLES)},
        {"label": {"PER": ["Zoë Ek"], "LOC": ["Oslo"]}},
        {"annot_utt": "[PER : Zoë Ek] left [LOC : Oslo]"},
    ],
)
def test_any_shape_of_annotation_wins_over_old_predictions(other):
    assert found(read([{"text": TEXT, "entities": old, **other} for old in (OLD, [])])) == ZOE * 2


@pytest.mark.parametrize(
    ("key", "value"), [("spans", TRIPLES), ("gold", TRIPLES), ("bio", TAGS), ("x", " ".join(TAGS))]
)
def test_a_filled_key_beside_empty_entities_is_named(key, value, caplog):
    records = [{"text": TEXT, "entities": [], key: value}]
    assert found(read(records)) == []
    assert f"'{key}' was not read. If it holds the entities, give it as --tag-column." in caplog.text
    assert found(read(records, tag_column=key)) == ZOE


def test_empty_entities_stand_where_people_filled_that_key():
    records = [{"id": 1, "text": TEXT, "entities": spans, "label": [[0, 3, "OLD"]]} for spans in (TRIPLES, [])]
    assert found(read(records)) == ZOE


@pytest.mark.parametrize(
    ("record", "seen"),
    [
        ({"text": TEXT, "who": "Zoë Ek", "where": "Oslo"}, "the keys ['who', 'where'] were not read"),
        ({"tokens": WORDS, "gold": {"PER": ["Zoë Ek"]}}, "'gold' was not read"),
        ({"sentences": [WORDS], "names": [[[0, 1, "PER"]]]}, "'names' was not read"),
        ({"text": TEXT, "entities": [{"text": "Oslo", "type": "LOC", "a": 12, "b": 16}]}, "['a', 'b'] were not read"),
    ],
)
def test_keys_that_are_not_understood_are_named(record, seen, caplog):
    list(read([record]))
    assert seen in caplog.text


def test_a_spans_string_under_another_key_shows_wrong_offsets():
    records = [{"text": "去北京吧", "entities": [{"start_idx": 1, "end_idx": 2, "type": "LOC", "entity": "北京"}]}]
    with pytest.raises(InputError, match="Give --ends inclusive"):
        list(read(records))
    assert found(read(records, ends="inclusive")) == [("北京", "LOC")]
    with pytest.raises(InputError, match="says 'Oslo' where the text has 'left'"):
        list(read([{"text": TEXT, "privacy_mask": [{"start": 7, "end": 11, "label": "LOC", "value": "Oslo"}]}]))
    synonym = {"start": 0, "end": 3, "entity": "pet", "value": "cats"}
    assert found(read([{"text": "cat or cats", "entities": [synonym]}])) == [("cat", "pet")]


@pytest.mark.parametrize(
    "record",
    [
        {"instruction": "Find places.", "input": TEXT, "output": '{"LOC": ["Oslo"]}'},
        {"input": TEXT, "output": {"entities": {"LOC": ["Oslo"]}}},
        {"input": TEXT, "output": "Zoë Ek left <LOC>Oslo</LOC>"},
        {"text": TEXT, "extractions": [{"extraction_class": "LOC", "extraction_text": "Oslo", "char_interval": None}]},
        {"text": TEXT, "denotations": [{"span": {"begin": 12, "end": 16}, "obj": "LOC"}]},
        {"classes": ["LOC"], "annotations": [None, [TEXT, {"entities": TRIPLES[1:]}]]},
        {"rasa_nlu_data": {"common_examples": [], "entity_examples": [{"text": TEXT, "entities": TRIPLES[1:]}]}},
        {
            "text": TEXT,
            "q.responses": [[{"start": 12, "end": 16, "label": "LOC"}], []],
            "q.responses.users": ["a", "b"],
            "q.responses.status": ["submitted", "discarded"],
            "q.suggestion": OLD,
        },
    ],
)
def test_other_tools_records(record):
    [document] = read([record])
    assert (document.text, found([document])) == (TEXT, ZOE[1:])


def test_labels_that_were_not_asked_for_are_not_annotated():
    def conversation(label, answer):
        said = [f"Text: {TEXT}", "Yes.", f"What describes {label} in the text?", answer]
        return {"conversations": [{"value": each} for each in said]}

    task = {"instruction": json.dumps({"schema": ["LOC", "ORG"], "input": TEXT}), "output": '{"LOC": ["Oslo"]}'}
    documents = list(read([conversation("PER", '["Zoë Ek"]'), conversation("ORG", "[]"), task]))
    assert [document.annotated_labels for document in documents] == [("PER",), ("ORG",), ("LOC", "ORG")]
    assert (found(documents), check_documents(documents).problems) == (ZOE, [])
