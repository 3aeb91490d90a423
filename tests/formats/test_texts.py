import os
import sys
import types
from concurrent.futures import ThreadPoolExecutor

import pytest

from spansieve import InputError
from spansieve.formats import plain_text, read, read_texts
from spansieve.formats.records import json
from tests.formats.helpers import jsonl, save


def texts(source, **options):
    return [document.text for document in read_texts(source, **options)]


@pytest.mark.parametrize(
    "prose",
    [
        "",
        "Ada moved.\r\n\r\n  She stayed.\r\n",
        "O Romeo\nO Juliet\nO Night\nO Day\n",
        "Take a U-turn\nThen stop",
        "Take I-95\nTake I-80\n",
        "Great B-side",
        "E-mail me\nE-mail her\n",
        "Blood type O\nBlood type A\nBlood type B\n",
        "Oslo\nLima\nAccra\nQuito\nHanoi\nBern\n",
        "[1] Smith, 2019\n[2] Ek, 2020\n",
        "{laughs} No.",
        "Text, image, and sound\nOne, two, three\n",
        "word, she said,\nand left, at once\n",
        "# Title\n\nHome | About | News\n",
        "PAR1 is a receptor.",
        "x^2 grows",
    ],
)
def test_prose_is_one_document_exactly_as_it_is(tmp_path, prose):
    assert texts(save(tmp_path, prose, "a.txt")) == [prose]


def test_lines_keep_empty_ones_and_end_only_at_line_feeds(tmp_path):
    assert texts(save(tmp_path, 'a O\r\n\r\n b\u2028c\x0c \n{"text": 1}'), lines=True) == [
        "a O",
        "",
        " b\u2028c\x0c ",
        '{"text": 1}',
    ]


def test_a_folder_is_read_in_order_with_file_names_as_ids(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("sub/b.txt", "a.txt", ".hidden"):
        save(tmp_path, name, name)
    assert [(d.id, d.text) for d in read_texts(tmp_path)] == [("a.txt", "a.txt"), ("sub/b.txt", "sub/b.txt")]


def test_a_text_column_passes_the_others_through(tmp_path):
    path = save(tmp_path, 'ID;Note;Year\r\n1;"a ""b"";\r\nc";2020\r\n;;\r\n2;NA;\r\n', "a.csv")
    with pytest.raises(InputError, match="--text-column"):
        texts(path)
    documents = [(d.id, d.text, d.extra) for d in read_texts(path, text_column="note")]
    assert documents == [("1", 'a "b";\r\nc', {"Year": "2020"}), ("2", "NA", {"Year": ""})]


def test_quotation_marks_in_tsv_are_text_and_an_open_one_in_csv_is_refused(tmp_path):
    assert texts(save(tmp_path, 'id\ttext\n1\t"Hi," she said\n2\t"open\n')) == ['"Hi," she said', '"open']
    with pytest.raises(InputError, match=r"a\.csv:2: not valid CSV"):
        texts(save(tmp_path, 'id,text\n1,"open\n2,next\n', "a.csv"))


@pytest.mark.parametrize(("line", "options"), [(jsonl({"text": "a"}), {}), ("a\n", {"lines": True})])
def test_a_line_of_standard_input_is_yielded_before_the_next_arrives(monkeypatch, line, options):
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb") as stdin, ThreadPoolExecutor(1) as pool, os.fdopen(writer, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdin", types.SimpleNamespace(buffer=stdin))
        documents = read_texts("-", **options)
        for _ in range(2):
            pipe.write(line.encode())
            assert pool.submit(next, documents).result(timeout=30).text == "a"


@pytest.mark.parametrize(("start", "options"), [(b"", {}), (b"", {"lines": True}), (b'{"text": "', {})])
def test_an_endless_text_is_refused_at_the_limit(monkeypatch, start, options):
    blocks = iter([start + b"x"])
    endless = types.SimpleNamespace(peek=lambda _: b"x", read1=lambda size: next(blocks, b"x" * size))
    monkeypatch.setattr(sys, "stdin", types.SimpleNamespace(buffer=endless))
    limit = json.MAX_LINE if start else plain_text.MAX_CHARACTERS
    with pytest.raises(InputError, match=f"limit of {limit:,} characters"):
        texts("-", **options)


@pytest.mark.parametrize("reader", [read, read_texts])
def test_a_missing_file_or_an_unknown_option_is_refused_at_the_call(tmp_path, reader):
    with pytest.raises(InputError, match="no such file"):
        reader(tmp_path / "absent")
    with pytest.raises(InputError, match="Did you mean 'lines'"):
        reader([], line=True)


@pytest.mark.parametrize(("text", "encoding"), [("ok\nМосква велика", "cp1251"), ("ok\n北京很大", "gb18030")])
def test_other_encodings_are_asked_for_not_guessed(tmp_path, text, encoding):
    path = save(tmp_path, text.encode(encoding))
    with pytest.raises(InputError, match=r":2: .*--encoding"):
        texts(path)
    assert texts(path, encoding=encoding) == [text]


def test_a_damaged_byte_does_not_turn_utf8_into_windows_1252(tmp_path):
    with pytest.raises(InputError, match=":2: the bytes"):
        texts(save(tmp_path, "Zoë\n".encode() + b"caf\xe9 x\n"))


def test_a_binary_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="binary"):
        texts(save(tmp_path, b"GIF89a\0\0\0\0\1\2"))
