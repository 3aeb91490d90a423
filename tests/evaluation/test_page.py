import json
import re

import pytest

from spansieve import InputError
from tests.formats.helpers import command, jsonl, save


def page(folder, text, gold, predicted):
    files = [
        save(folder, json.dumps({"text": text, "label": spans}), name)
        for name, spans in (("g", gold), ("p", predicted))
    ]
    command("score", *files, "--html", folder / "page.html")
    return (folder / "page.html").read_text(encoding="utf-8")


def test_users_text_is_escaped_and_nothing_is_fetched(tmp_path):
    html = page(tmp_path, "<script>alert(1)</script> Ada {{7*7}} \ud800", [[26, 29, '"><img src=x>']], [])
    assert not re.search(r"<(script|img|link)|url\(|https?:", html)
    assert '&lt;/script&gt; <mark class="gold">Ada</mark> {{7*7}}' in html


def test_direction_follows_the_text_not_its_first_letter(tmp_path):
    html = page(tmp_path, "BBC قالت إن الوفد وصل إلى القدس", [[26, 31, "LOC"]], [[22, 31, "LOC"]])
    assert html.count('<div dir="rtl">BBC') == 2


def test_the_matrix_counts_each_outcome(tmp_path):
    gold = [[0, 1, "A"], [2, 3, "A"], [4, 7, "A"], [8, 9, "B"]]
    html = page(tmp_path, "a b c d e f", gold, [[0, 1, "A"], [2, 3, "B"], [4, 5, "A"], [10, 11, "B"]])
    matrix = html.partition('class="matrix"')[2].partition("</table>")[0]
    rows = ["".join(re.findall(r">([\d·]+)</td>", row)) for row in matrix.split("<tr>")[2:]]
    assert rows == ["111·", "···1", "·1··"]


def test_a_page_that_cannot_be_written_is_refused_first(tmp_path):
    gold = save(tmp_path, jsonl({"text": "a"}))
    for path in (tmp_path / "absent" / "a.html", gold):
        with pytest.raises(InputError, match="--html"):
            command("score", gold, gold, "--html", path)
