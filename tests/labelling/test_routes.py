"""`label` as its page uses it."""

import json
import shutil
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

import spansieve
from spansieve import Document, Entity, InputError
from spansieve.formats import read_for_correction
from spansieve.labelling import queue
from spansieve.labelling.names import of_ready_model
from spansieve.labelling.passages import passages_of
from spansieve.labelling.start import serving
from tests import tiny
from tests.support import ROOT, call


def marked(view):
    return [(view["text"][each["start"] : each["end"]], each["label"]) for each in view["entities"]]


def test_each_answer_is_in_the_file_at_once_and_the_same_command_goes_on(sitting):
    page = sitting()
    assert page("next") == page("next") and page.stored() == []
    page.answer_next(3)
    page("skip", {"id": page("next")["id"]})
    assert len(page.stored()) == 3
    page = sitting()
    page.answer_next(6)
    assert page.raw("api/next") == (204, "")
    page("ask-skipped", {})
    page.answer_next(1)
    assert {(d.text, d.entities) for d in spansieve.read(page.out)} == {(d.text, d.entities) for d in tiny.corpus()}
    assert 2 <= [each["asked"] for each in page.stored()].count("at random") <= 3


def test_a_second_tab_neither_doubles_nor_silently_replaces_an_answer(sitting):
    page = sitting()
    view = page("next")
    one, other = ({**view, "entities": [{"start": 0, "end": 2, "label": label}]} for label in ("PER", "LOC"))
    assert [page.raw("api/answer", body)[0] for body in (one, one, other)] == [200, 200, 409]
    assert [each["entities"][0]["label"] for each in page.stored()] == ["PER"]
    page("answer", other | {"version": page(f"passage?id={view['id']}")["version"]})
    assert [each["entities"][0]["label"] for each in page.stored()] == ["LOC"]
    assert marked(page("undo", {})) == [(view["text"][:2], "PER")] and len(page.stored()) == 1


def test_undo_takes_back_an_answer_or_a_skip_and_shows_it_again(sitting):
    page = sitting()
    page.answer(first := page("next"), (0, 2, "ORG"))
    page("skip", second := page("next"))
    assert page("undo", {})["id"] == second["id"] == page("next")["id"]
    assert marked(page("undo", {})) == [(first["text"][:2], "ORG")] and page.stored() == []
    assert page("undo", {}) is None and page("next")["id"] == first["id"]


def test_only_its_own_page_with_the_token_is_answered(sitting, monkeypatch):
    monkeypatch.setenv("SPANSIEVE_TOKEN", "sesame")
    page = sitting()
    assert page.address.startswith("http://127.0.0.1:") and page.token == "sesame"
    for path in ("", "api/next", "api/next?token=sesame", "?token=x"):
        assert page.raw(path, Authorization="")[0] == page.raw(path, Authorization="Bearer é")[0] == 401
    assert page.raw("api/next", Host="other.example")[0] == page.raw("api/next", Origin="null")[0] == 403
    assert page.raw("?token=sesame", Authorization="")[0] == page.raw("api/next", Origin=page.base[:-1])[0] == 200


def test_a_bad_answer_is_refused_and_changes_nothing(sitting):
    page = sitting()
    id = page("next")["id"]
    spans = [(0, 999, "PER"), (2, 2, "PER"), (-1, 2, "PER"), (0, 2, "NEW"), ("0", 2, "PER"), (0, 2.5, "PER")]
    bodies = [{"id": id, "entities": [dict(zip(("start", "end", "label"), each, strict=True))]} for each in spans]
    for body in [*bodies, {"id": id}, {"id": [1], "entities": []}, {"id": "x", "entities": []}, [], b"{", b"\xff"]:
        assert page.raw("api/answer", body)[0] == 422, body
    assert page.stored() == [] and page.raw("api/label", {"name": " "})[0] == 422


def test_an_answer_that_cannot_be_written_is_not_confirmed(sitting, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    page = sitting()
    with monkeypatch.context() as patch:
        patch.setattr("spansieve.labelling.store.write_text", full)
        status, text = page.raw("api/answer", view := page("next"))
    assert status == 500 and "No space" in text and page("state")["answered"] == 0 and page("next") == view


def test_labels_are_added_and_renamed_and_earlier_answers_do_not_deny_a_new_one(sitting):
    page = sitting(labels="PER,LOC")
    page.answer(page.view_of("Li Wei works"), (0, 6, "PER"))
    page("label", {"name": "firm"})
    page.answer(page.view_of("Acme is"), (0, 4, "firm"))
    page("label", {"name": "who", "old": "PER"})
    page = sitting(labels="PER,LOC")
    assert [(each["name"], each["count"]) for each in page("state")["labels"]] == [("who", 1), ("LOC", 0), ("firm", 1)]
    assert [each.annotated_labels for each in spansieve.read(page.out)] == [("who", "LOC"), None]


def test_an_edit_of_the_file_during_a_sitting_is_kept(sitting):
    page = sitting()
    page.answer_next(1)
    page.out.write_text(json.dumps(page.stored()[0] | {"note": "mine"}) + "\n")
    page.answer_next(1)
    assert [each.get("note") for each in page.stored()] == ["mine", None]


def test_suggestions_come_from_rules_from_en_and_from_a_phrase_just_labelled(sitting):
    texts = ["Give zorbex twice.", "No ZORBEX today.", "Take 20 mg.", "Maria Lopez rang from Chicago."]
    rules = [{"label": "dose", "regex": r"\d+ mg"}, {"label": "city", "pattern": "Chicago", "forbid": True}]
    page = sitting(texts, labels="drug,person,city", rules=rules)
    assert marked(page.view_of("Take")) == [("20 mg", "dose")]
    assert marked(page.view_of("Maria")) == [("Maria Lopez", "person")]
    page.answer(page.view_of("Give"), (5, 11, "drug"))
    assert ("ZORBEX", "drug") in marked(page.view_of("today"))
    assert of_ready_model(("Place", "country", "drug")) == {"LOC": "Place", "FAC": "Place", "GPE": "country"}


def test_the_names_alone_suggest_and_the_probe_learns_and_doubts_a_planted_mistake(sitting, minilm):
    gold = {each.text: each for each in spansieve.read(ROOT / "src/spansieve/example/train.jsonl")}
    page = sitting(list(gold), labels="CARGO,DATE,LOC,ORG,PERSON,VESSEL", encoder=minilm)

    def f1(texts):
        views = [page(f"passage?id={next(passages_of(Document(text))).id}") for text in texts]
        found = [[Entity(**e, text=v["text"][e["start"] : e["end"]]) for e in v["entities"]] for v in views]
        return spansieve.score([gold[text] for text in texts], list(map(Document, texts, found))).f1

    before, planted = f1(list(gold)[-40:]), page.view_of("Marigold Dawn left Rotterdam")
    page.answer(planted, *((e.start, e.end, e.label.replace("LOC", "CARGO")) for e in gold[planted["text"]].entities))
    for _ in range(39):
        page.answer(view := page("next"), *tiny.places(gold[view["text"]].entities))
    state = page.wait(lambda state: state["curve"] and state["curve"][-1]["answers"] == 40)
    unanswered = [text for text in list(gold)[-40:] if text not in {each["text"] for each in page.stored()}]
    assert 0.4 < before < f1(unanswered) and state["curve"][-1]["low"] < state["curve"][-1]["f1"]
    (doubt,) = (each for each in state["doubts"] if each["id"] == planted["id"])
    assert (doubt["given"]["text"], doubt["proposed"]["label"]) == ("Rotterdam", "LOC")
    page("answer", page(f"passage?id={planted['id']}"))
    assert planted["id"] not in [each["id"] for each in page("state")["doubts"]]
    best = page("search?q=date")[0]
    assert (best["start"], best["end"], "DATE") in tiny.places(gold[best["text"]].entities)


@pytest.mark.parametrize("name", ["export.jsonl", "export.json", "export.conll"])
def test_an_export_is_opened_for_correction_and_never_written(sitting, tmp_path, name):
    spansieve.write(tiny.corpus(), export := tmp_path / name)
    before, page = export.read_bytes(), sitting(export, labels=None)
    view = page.view_of("works")
    assert marked(view) == [("Li Wei", "PER"), ("Acme", "ORG")]
    page.answer(view, (0, 2, "PER"))
    assert len(page.stored()) == 1 and page("state")["has_export"]
    page("accept-export", {})
    assert sum(len(each["entities"]) for each in page.stored()) == 16 and export.read_bytes() == before


def test_predictions_are_suggestions_and_never_gold_unseen(sitting, tmp_path, model):
    spansieve.write(model.annotate(tiny.corpus()), found := tmp_path / "found.jsonl")
    page = sitting(found, labels="PER")
    assert marked(page.view_of("works")) == [("Li Wei", "PER")] and not page("state")["has_export"]
    page("accept-export", {})
    assert page.stored() == []


def test_a_pool_without_end_starts_at_once_and_its_vectors_stay_within_the_limit(sitting, monkeypatch):
    sizes, encode_more = [], queue.Queue.encode_more

    def watched(self):
        sizes.append(sum(each.vectors.nbytes for each in self.candidates.values()))
        return encode_more(self)

    monkeypatch.setattr(queue, "MOST_BYTES", 50_000)
    monkeypatch.setattr(queue.Queue, "encode_more", watched)
    page = sitting(f"Omar sent parcel {number}." for number in count())
    for _ in range(6):
        page.answer(page("next"), (0, 4, "PER"))
    assert page.wait(lambda state: state["passages"] > 5000)["is_reading"] and 50_000 <= max(sizes) < 75_000


def test_a_fault_late_in_the_input_is_shown_and_the_rest_is_labelled(sitting, tmp_path):
    (path := tmp_path / "texts.jsonl").write_text("".join(f'{{"text": "Text {n}"}}\n' for n in range(600)) + "{\n")
    state = sitting(path).wait(lambda state: not state["is_reading"])
    assert state["passages"] == 600 and "texts.jsonl:601" in state["problems"][0]


def test_what_would_lose_data_is_refused(sitting, tmp_path, corpus_file):
    page = sitting()
    with pytest.raises(InputError, match="Another `spansieve label`"), serving(["a b"], out=page.out, labels="x"):
        pass
    (other := tmp_path / "gold.jsonl").write_bytes(before := corpus_file.read_bytes())
    (text := tmp_path / "a.txt").write_text("Some text.")
    for arguments, message in {
        (other, "--out", other): "also an input",
        (text, "--labels", "x", "--out", other): "gold.jsonl:1 is no answer",
        (text, "--out", tmp_path / "new.jsonl"): "--labels drug",
        (text, "--labels", "x", "--out", tmp_path / "new.csv"): "JSON Lines",
        (text, "--labels", "x", "--out", tmp_path / "new.jsonl", "--port", page.base[17:-1]): "another --port",
    }.items():
        result = call("label", *arguments, "--no-browser")
        assert result.returncode == 2 and message in result.stderr
    assert other.read_bytes() == before and not (tmp_path / "new.jsonl").exists()


@given(
    st.lists(st.sampled_from([*tiny.MARKED, "\n", "\n\n", "😀 ", "word " * 120, "[One. Two\n\nthree|X] "]), max_size=40)
)
def test_passages_hold_every_word_and_entity_once(parts):
    document = tiny.document(" ".join(parts))
    passages = list(passages_of(document))
    assert all(document.text.startswith(each.text, each.offset) for each in passages)
    assert [c for each in passages for c in each.text if c.isalnum()] == [c for c in document.text if c.isalnum()]
    moved = [(each.offset + a, each.offset + b, label) for each in passages for a, b, label, _ in each.given]
    assert moved == tiny.places(document.entities) and all(len(each.text.split()) <= 260 for each in passages)


def test_a_stored_sitting_goes_on(sitting, tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/format-3/labels", tmp_path, dirs_exist_ok=True)
    page = sitting(["Ana Ruiz lives in Oslo.", "Nothing happened today."], labels="PER,LOC")
    assert [(each["name"], each["count"]) for each in page("state")["labels"]] == [("who", 1), ("LOC", 1), ("ORG", 1)]
    assert page("next") is None and [each["text"][:3] for each in page("answers")] == ["Acm", "Ana"]


def test_the_labels_of_documents_in_memory_are_renamed_once():
    (document,) = read_for_correction(tiny.corpus()[:1], rename={"PER": "LOC", "LOC": "PER"})
    assert tiny.found(document.entities) == [("Ana Ruiz", "LOC"), ("Oslo", "PER")]
