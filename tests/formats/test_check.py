import json
import subprocess
import sys

from spansieve.formats import read
from spansieve.formats.check import check_documents
from tests.formats.helpers import SAMPLES, command, jsonl, save

TRAIN = (
    "-DOCSTART- O\n\nAda B-Person\nran O\n\nBank B-ORG\nof I-ORG\nPeru I-ORG B-LOC\n\n"
    "Ada B-PERSON\n\nin O\nLima I-LOC\n"
)


def problems(*arguments):
    return {(p["kind"], p["line"]) for p in json.loads(command("check", *arguments, "--json"))["problems"]}


def test_counts(tmp_path):
    report = json.loads(command("check", save(tmp_path, SAMPLES["native"]), "--json"))
    counts = {"documents": 1, "sentences": 1, "words": 4, "entities": 2}
    assert report == counts | {"labels": {"PER": 1, "LOC": 1}, "widths": {"1": 1, "2": 1}, "problems": []}


def test_finds_each_kind_of_problem_on_its_line(tmp_path):
    dev = save(tmp_path, jsonl({"text": "Ada ran"}), "dev")
    assert problems(save(tmp_path, TRAIN), dev) == {
        ("shared_sentence", 3),
        ("overlap", 6),
        ("similar_labels", 10),
        ("inconsistent_label", 10),
        ("ill_formed_tags", 13),
    }


def test_finds_misaligned_and_trimmed_spans(tmp_path):
    records = [{"text": "Oslo-based", "label": [[0, 4, "A"]]}, {"text": "Hi Anabel !", "label": [[2, 6, "A"]]}]
    assert problems(save(tmp_path, jsonl(*records))) == {("misaligned_entity", 2), ("trimmed_entity", 2)}


def test_finds_copies_that_annotators_labelled_differently(tmp_path):
    path = save(
        tmp_path, jsonl(*({"text": "a b", "spans": [[at, at + 1, "A"]], "_annotator_id": f"u{at}"} for at in (0, 2)))
    )
    assert problems(path) == {("conflicting_copies", 2)}
    assert problems(path, "--annotator", "u2") == {("left_out", 1)}


def test_places_a_problem_in_brat_by_the_line_of_the_text(tmp_path):
    save(tmp_path, "One.\nTwo.\nAnabel", "a.txt")
    assert problems(save(tmp_path, "T1\tA 10 13\tAna\n", "a.ann")) == {("misaligned_entity", 3)}


def test_plain_text_is_pointed_out(tmp_path):
    assert {kind for kind, _ in problems(save(tmp_path, "Ada moved to Oslo."))} == {"plain_text", "no_entities"}


def test_warnings_are_a_line_a_kind_without_those_that_training_gives(tmp_path, caplog):
    documents = list(read(save(tmp_path, TRAIN)))
    caplog.clear()
    check_documents(documents, {"dev": documents}).warn()
    assert len(caplog.records) == 3
    assert "4 of this kind" in caplog.text
    assert "lies within" not in caplog.text


def test_says_how_the_file_was_read_and_cannot_drive_the_terminal(tmp_path):
    output = command("check", save(tmp_path, "O\tin\nB-\x1b[2J[bold]\tOslo\n"))
    assert "conll, words in column 2, tags in 1, IOB2 tags" in output
    assert "\\x1b[2J[bold]" in output


def test_imports_nothing_heavy(tmp_path):
    code = (
        "import sys; from spansieve.cli.data import check; check(file=sys.argv[1], others=None, everything=False, "
        "as_json=False); print('loaded:', *{'torch', 'numba', 'pyarrow', 'spacy'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code, save(tmp_path, SAMPLES["native"])], text=True)
    assert output.endswith("loaded:\n")
