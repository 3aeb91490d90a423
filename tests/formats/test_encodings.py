import gzip
import sys

import pytest

from spansieve import InputError
from spansieve.formats import read_texts
from spansieve.formats.common.stream import HEAD
from tests.formats.helpers import save


def text_of(path, **options):
    [document] = read_texts(path, format="text", **options)
    return document.text


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["ab", "café", "São João não é ação", "ÉTÉ À ÉVRY", "“Hi” – she said… €5"])
def test_short_western_texts_need_no_option(tmp_path, text, encoding):
    assert text_of(save(tmp_path, text.encode(encoding))) == text


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_first_western_byte_may_come_late(tmp_path, caplog, pack):
    text = "a line\n" * HEAD + "Zoë"
    assert text_of(save(tmp_path, pack(text.encode("cp1252")))) == text
    assert f":{HEAD + 1}: not UTF-8" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_unmarked_utf16_may_have_a_character_across_two_blocks(tmp_path, encoding):
    text = "a" * (HEAD // 2 - 1) + "😀 b"
    assert text_of(save(tmp_path, text.encode(encoding))) == text


@pytest.mark.parametrize("start", ["English goes here\n" * 30, "café\n" * HEAD])
def test_a_little_of_another_script_is_not_taken_for_western(tmp_path, start):
    with pytest.raises(InputError, match="--encoding"):
        text_of(save(tmp_path, start.encode("cp1252") + "Москва".encode("cp1251")))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_utf8_and_marked_files_need_no_library(tmp_path, monkeypatch, encoding):
    monkeypatch.setitem(sys.modules, "charset_normalizer", None)
    assert text_of(save(tmp_path, "Zoë left".encode(encoding))) == "Zoë left"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_without_the_library_other_files_get_a_remedy_that_works(tmp_path, monkeypatch, encoding):
    monkeypatch.setitem(sys.modules, "charset_normalizer", None)
    path = save(tmp_path, "Zoë left".encode(encoding))
    with pytest.raises(InputError, match=r"--encoding.*pip install charset-normalizer"):
        text_of(path)
    assert text_of(path, encoding=encoding) == "Zoë left"
