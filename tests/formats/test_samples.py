"""What every format owes: detection by content, indifference to untidiness, and no tracebacks."""

import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spansieve import InputError
from spansieve.formats import read, read_texts, to_line
from spansieve.formats.check import check_documents
from tests.formats.helpers import MARKED, SAMPLES, TEXT, ZOE, found, save

UNTIDY = {
    "clean": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "trailing spaces": lambda text: (
        text.replace("\n", "  \n").replace("sep=;  ", "sep=;").replace('"  \n', '"\n').encode()
    ),
    "no final newline": lambda text: text.rstrip().encode(),
    "empty lines at the end": lambda text: (text + "\n\n \n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}

SPLINTERS = [
    b"",
    b"\n",
    b"\r",
    b"\t",
    b" ",
    b",",
    b'"',
    b"[",
    b"]",
    b"{}",
    b"[]",
    b"#",
    b"|",
    b"\0",
    b"\xff",
    b"-1",
    b"null",
]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 5) | st.floats() | st.sampled_from(["", "O", "B-X", "a b", "\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["text", "start", "id", "index"]), inner)
    ),
    max_leaves=5,
)


@pytest.mark.parametrize("name", SAMPLES)
def test_reads_the_same_however_it_was_saved(name, tmp_path):
    for how, encode in UNTIDY.items():
        documents = list(read(save(tmp_path, encode(SAMPLES[name]))))
        assert (documents[0].text, found(documents)) == (TEXT, ZOE), how


@pytest.mark.parametrize("name", SAMPLES)
def test_gives_its_text_for_prediction(name, tmp_path):
    documents = list(read_texts(save(tmp_path, SAMPLES[name], "data.txt")))
    assert (documents[0].text, found(documents)) == (TEXT, [])


@pytest.mark.parametrize("format", MARKED)
def test_markup_reads_the_same_however_it_was_saved(format, tmp_path):
    for how, encode in UNTIDY.items():
        [document] = read(save(tmp_path, encode(MARKED[format])))
        assert (document.text.strip(), found([document])) == (TEXT, ZOE), how


@pytest.mark.parametrize("format", MARKED)
def test_markup_is_tagged_as_it_stands_unless_its_format_is_given(format, tmp_path, caplog):
    path = save(tmp_path, MARKED[format], "data.txt")
    assert [document.text for document in read_texts(path)] == [MARKED[format]]
    assert f"--format {format}" in caplog.text
    assert [(document.text, document.entities) for document in read_texts(path, format=format)] == [(TEXT, ())]


def read_or_refuse(source):
    for reader in (read, read_texts):
        with suppress(InputError):
            documents = list(reader(source))
            assert check_documents(documents).documents == len(documents)
            assert all(to_line(document).encode().count(b"\n") == 0 for document in documents)


@settings(max_examples=400)
@given(
    st.sampled_from(sorted(SAMPLES | MARKED)),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(SPLINTERS)), min_size=1, max_size=4),
    st.sampled_from(["data", "data.csv", "data.tsv", "data.jsonl", "data.conll"]),
)
def test_mutated_files_give_a_result_or_an_input_error(tmp_path, name, edits, file_name):
    content = (SAMPLES | MARKED)[name].encode()
    for place, removed, inserted in edits:
        at = int(place * len(content))
        content = content[:at] + inserted + content[at + removed :]
    read_or_refuse(save(tmp_path, content, file_name))


@settings(max_examples=400)
@given(st.sampled_from([name for name, sample in SAMPLES.items() if sample[0] in "[{"]), JSON, st.data())
def test_any_value_anywhere_in_a_record_gives_a_result_or_an_input_error(name, value, data):
    record = parent = json.loads(SAMPLES[name])
    while True:
        key = data.draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
        if not (isinstance(parent[key], list | dict) and parent[key] and data.draw(st.integers(0, 3))):
            break
        parent = parent[key]
    parent[key] = value
    read_or_refuse(record if isinstance(record, list) and name != "spacy tuple lines" else [record])
