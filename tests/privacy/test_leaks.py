"""What is masked once is masked everywhere, and nothing is written unread.

Rules stand in for a model's findings here, so that what is found does not depend on one.
"""

import base64
import email
import email.policy
import html
import json
import mailbox
import random
import re
import shutil
from pathlib import Path
from urllib.parse import quote

import openpyxl
import pyarrow
import pytest
from pyarrow import parquet
from typer.testing import CliRunner

import spansieve
from spansieve import InputError, SpansieveError
from spansieve.cli.main import app
from spansieve.formats import read_texts
from spansieve.formats.forms.fields import Field, Record
from spansieve.inference.masking import Masker
from spansieve.options.redaction import RedactOptions
from spansieve.text.names import folded
from spansieve.text.view import mended
from tests.formats.document_samples import docx, mail, mbox, paragraph
from tests.support import UNTIDY

NAMES = ["Marta Lindqvist", "Daniel Okonkwo", "Søren Bjørnstad", "José Núñez", "Sean O'Brien", "Geoffrey Müller"]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def finding(*names):
    """Options under which the model adds nothing, and each name is found where it is written just so."""
    return {"threshold": 1, "rules": [{"label": "PER", "regex": rf"{re.escape(name)}(?![은的])"} for name in names]}


def letters(text):
    return re.sub(r"[\W\d_]", "", folded(mended(text).text))


def spellings(name, rng):
    first, last = name.split()
    joined = rng.choice([first + last, f"{first}.{last}", f"{last}_{first}", f"{first[0]}{last}", f"{first}-{last}"])
    bare = rng.choice([first, last, name, f"{last}, {first}", f"{first[0]}. {last}", f"{first}\n> {last}", f"{last}'s"])
    broken = f"{last[:3]}{rng.choice('-¬')}\n{last[3:]}"
    spelling = rng.choice([str, str.lower, str.upper, folded])(rng.choice([bare, joined, broken]))
    escapes = [str, str, quote, lambda text: json.dumps(text)[1:-1], lambda text: text.replace("ff", "ﬀ")]
    escapes.append(lambda text: html.escape(text).encode("ascii", "xmlcharrefreplace").decode())
    around = ["see {} now", "{}", "/srv/{}/a", "x_{}_2.pdf", "({}84)", "a\\n{}"]
    return rng.choice(around).format(rng.choice(escapes)(spelling))


def test_a_name_that_is_found_once_is_left_nowhere(model):
    rng, records = random.Random(0), []
    for name in rng.choices(NAMES, k=300):
        a, b, c, d, e = (spellings(name, rng) for _ in range(5))
        records.append({"text": f"We met {name}. {a}", "id": b, "meta": {"tags": [1, c, {d: True}], "note": e}})
    Path("in.jsonl").write_text("\n".join(map(json.dumps, records)))
    spansieve.redact(model, "in.jsonl", out="out.jsonl", identifiers=False, **finding(*NAMES))

    def strings(value):
        if isinstance(value, dict | list):
            return [
                text for item in [*value, *(value.values() if type(value) is dict else ())] for text in strings(item)
            ]
        return [str(value)]

    parts = [letters(part) for name in NAMES for part in name.replace("O'", "").split()]
    for record, line in zip(records, Path("out.jsonl").read_text().splitlines(), strict=True):
        assert not [text for text in strings(json.loads(line)) for part in parts if part in letters(text)], record


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hope Baker: we hope so. Hope: yes. HOPE", "[PER]: we hope so. [PER]: yes. [PER]"),
        ("Hope Baker, or BAKER, HOPE and hope baker. Hope will call", "[PER], or [PER] and [PER]. [PER] will call"),
        ("Hope Baker went to the bakery, hopeful", "[PER] went to the bakery, hopeful"),
        ("Ana Ruiz: an analysis, an a, a banana", "[PER]: an analysis, an a, a banana"),
        ("Ana Ruiz is A. B. Ruiz and RUIZ,ANA L", "[PER] is [PER] and [PER]"),
        ("Geoffrey Müller is Mueller", "[PER] is [PER]"),
        ("김민준 왔다. 김민준은 王伟 和王伟的", "[PER] 왔다. [PER]은 [PER] 和[PER]的"),
        ("Ana Ruiz\n> and Ana\n> Ruiz too", "[PER]\n> and [PER]\n>  too"),
        ("+47 22 34 56 78 is 22 345 678 kr", "[PHONE] is [PHONE] kr"),
        ("DOB 14/03/1962: 1962-03-14, 14 March 1962, 1/2/62", "DOB [BIRTH_DATE]: [BIRTH_DATE], [BIRTH_DATE], 1/2/62"),
        ("PIN 3294, again 32 94 or 3294.", "PIN [SECRET], again 32 94 or [SECRET]."),
    ],
)
def test_what_goes_and_what_stays(model, text, expected):
    assert model.redact(text, **finding("Hope Baker", "Ana Ruiz", "Geoffrey Müller", "김민준", "王伟")) == expected


@pytest.mark.parametrize(
    "path", sorted(set((UNTIDY / "leaks").iterdir()) - {UNTIDY / "leaks/broken.jsonl"}), ids=lambda p: p.name
)
@pytest.mark.parametrize("name", ["en", "real"])
def test_no_untidy_file_leaks_what_a_real_tagger_finds(request, loaded, name, path):
    model = loaded(name) if name == "en" else request.getfixturevalue(name)
    spansieve.redact(model, path, out=(out := f"out{path.suffix}"), style="numbered")
    before, after = (
        next(read_texts(each)).text if path.suffix == ".eml" else Path(each).read_text() for each in (path, out)
    )
    found = {
        word
        for each in model.predict(before, labels=["PERSON", "GPE", "LOC"] if name == "en" else ["PER", "LOC"])
        for word in re.findall(r"[^\W_]{3,}", mended(each.text).text)
    }
    after = after.replace(" will ", " ")  # the verb
    assert found and not [word for word in found if re.search(rf"(?i){word}\b", mended(after).text)]
    assert path.stem != "numbered_wrapped" or set(re.findall(r"\[.*?]", after)) == {
        "[PERSON_1]" if name == "en" else "[PER_1]"
    }


def test_personal_columns_go_whole_in_every_kind_of_table(model):
    header, row = ["n", "Full name", "phone", "total", "note"], [7, "Qx Zy", 5551234, 1234567890, "ask zy"]
    masked = [7, "[PER]", "[PHONE]", 1234567890, "ask zy"]
    Path("a.csv").write_text(f"Made by Ana Ruiz\n{','.join(header)}\n{','.join(map(str, row))}\n")
    Path("a.jsonl").write_text(json.dumps({"who": dict(zip(header, row, strict=True))}))
    workbook = openpyxl.Workbook()
    workbook.active.append(header)
    workbook.active.append(row)
    workbook.save("a.xlsx")
    columns = {name: [value] for name, value in zip(header, row, strict=True)}
    parquet.write_table(pyarrow.table(columns | {"more": [{"email": ["a@b.c"], "scan": b"Qx"}]}), "a.parquet")
    spansieve.redact(model, ["a.csv", "a.jsonl", "a.xlsx", "a.parquet"], out="out", **finding("Ana Ruiz"))
    assert Path("out/a.csv").read_text().splitlines()[::2] == ["Made by [PER]", ",".join(map(str, masked))]
    assert list(json.loads(Path("out/a.jsonl").read_text())["who"].values()) == masked
    assert list(map(list, openpyxl.load_workbook("out/a.xlsx").active.values)) == [header, masked]
    (record,) = parquet.read_table("out/a.parquet").to_pylist()
    assert list(record.values()) == [*masked[:2], None, *masked[3:], {"email": ["[EMAIL]"], "scan": None}]
    spansieve.redact(model, "a.csv", out="kept.csv", keep=["full NAME"], **finding("Qx Zy"))
    assert Path("kept.csv").read_text().endswith("7,Qx Zy,[PHONE],1234567890,ask zy\n")


@pytest.mark.parametrize(
    ("name", "marked"),
    [
        ("a.txt", "Full name:\t[rose hill|PER]\nMRN\t[4471|ID]\nPassword: [correct horse battery|SECRET]\nRoom: 12"),
        ("a.txt", "Name ....... [QX ZY|PER]\nSort code: [20 11 23|ID]\nName:\nDate of birth:\nPIN:\n"),
        ("a.txt", "Last Name: [ZY|PER] First Name: [QX|PER]\nEmail: see below"),
        ("a.txt", "Name\tDate of birth\tRoom\n\n[Qx Zy|PER]\t[14/03/1962|BIRTH_DATE]\t12\n\nOn 1/2/2020\tx"),
        ("a.md", "| Room | MRN |\n|---|---|\n| 12 | [4471|ID] |\n"),
        ("a.csv", "Staff export,HR,\nname,dob,Acct #\n[Qx|PER],[14/03/1962|BIRTH_DATE],[4321|ID]\n"),
        ("a.csv", "Name,[Qx Zy|PER]\nDate of birth,[14/03/1962|BIRTH_DATE]\nAccount number,[4321|ID]\nRoom,12\n"),
        ("a.csv", "surname,room\n[Street|PER],12\n"),
        ("a.csv", "id,token,p\n1,abc,1.23456e-07\n\nname,dob,room\n[Qx|PER],[1/2/62|BIRTH_DATE],12\n"),
        ("a.jsonl", '{"a": {"name": "dob", "value": "[1962-03-14|BIRTH_DATE]"}, "patient": {"id": "[44|ID]"}}\n'),
        ("a.jsonl", '{"address": {"type": "home", "city": "[Qx|ADDRESS]"}, "sender": "system", "text": "home"}\n'),
        ("a.jsonl", '{"email": {"subject": "Hi"}, "predictions": {"result": "churn"}}\n'),
    ],
)
def test_a_heading_counts_wherever_it_stands(model, name, marked):
    Path(name).write_text(re.sub(r"\[([^][|]*)\|\w+]", r"\1", marked))
    spansieve.redact(model, name, out=(out := f"masked-{name}"), threshold=1)
    assert Path(out).read_text() == re.sub(r"\[[^][|]*\|(\w+)]", r"[\1]", marked)


def test_a_parquet_schema_is_masked_and_stays_valid(model):
    schema = pyarrow.schema([pyarrow.field("customer_id", pyarrow.int64(), nullable=False)])
    table = (
        pyarrow.table({"customer_id": [7]}, schema)
        .append_column("Ana Ruiz", [[{"Omar": 1}]])
        .append_column("Omar", [[2]])
    )
    table = table.append_column(
        "m", pyarrow.array([[(4412345678, "a"), (1, "b")]], pyarrow.map_(pyarrow.int64(), pyarrow.string()))
    )
    parquet.write_table(table, "a.parquet")
    spansieve.redact(model, "a.parquet", out="b.parquet", **finding("Ana Ruiz", "Omar"))
    assert parquet.read_table("b.parquet").to_pylist() == [
        {"customer_id": None, "[PER]": {"[PER]": 1}, "[PER] 2": 2, "m": [(1, "b")]}
    ]


def test_odd_headers_and_a_forwarded_mail_in_base64(model):
    Path("a.eml").write_bytes(
        b"From: a@example.org (Qx Zy)\nTo: undisclosed-recipients:;\nCc: Support <s@example.org>\n"
        b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n" + base64.encodebytes(mail("Support Zy"))
    )
    spansieve.redact(model, "a.eml", out="b.eml", threshold=1)
    person = '"[PER]" <email@masked.invalid>'
    assert next(read_texts("b.eml")).text.split("\n\n") == [
        f"From: {person}",
        f"Cc: {person}",
        f"From: {person}",
        "Support [PER]",
    ]


def test_untidy_tables_and_records(model):
    files = [UNTIDY / "tables" / name for name in ("title2.csv", "noheader.csv", "ownkeys.csv")]
    files += [UNTIDY / "leaks" / name for name in ("prodigy.jsonl", "chat_messages.jsonl")]
    spansieve.redact(model, files, out="out", **finding("Ana Ruiz", "Omar", "Marta Lindqvist"))
    for path in files[:3]:
        assert Path("out", path.name).read_text() == re.sub("Ana Ruiz|Omar", "[PER]", path.read_text())
    assert json.loads(Path("out/prodigy.jsonl").read_text()) == {"text": "[PER] lives in Oslo.", "answer": "accept"}
    assert json.loads(Path("out/chat_messages.jsonl").read_text())["messages"][1] == {
        "role": "assistant",
        "content": "Hello [PER].",
    }


def test_a_mail_comes_out_valid_with_nothing_left_in_any_encoding(model):
    headers = {"To": "Ek, Zoë <zek@example.org>", "Subject": "For Lindqvist ☀", "Message-ID": "<1@lindqvist.example>"}
    headers |= {"Received": "from lindqvist.example", "X-Note": "Marta", "Date": "Fri, 1 Mar 2024 09:05:00 +0100"}
    files = {
        "Lindqvist.docx": docx(paragraph("Marta Lindqvist's CV")),
        "a.png": b"\x89PNG Marta",
        "b.eml": mail("Marta"),
    }
    source = mail("Dear Marta, é\nFrom me", "<p title=Marta>Dear <b>Marta</b>", files, **headers)
    Path("a.eml").write_bytes(source)
    Path("a.mbox").write_bytes(mbox(source, source))
    spansieve.redact(model, "a.eml", "a.mbox", out="out", **finding("Marta Lindqvist"))
    box = mailbox.mbox("out/a.mbox")
    results = [Path("out/a.eml").read_bytes(), *map(box.get_bytes, box.keys())]
    assert len(results) == 3
    for result in results:
        message = email.message_from_bytes(result, policy=email.policy.default)
        parts = [part for part in message.walk() if not part.is_multipart()]
        assert not any(part.defects or any(value.defects for value in part.values()) for part in message.walk())
        assert not re.search(
            "(?i)marta|lindqvist|zo[eë]|example", f"{[(p.items(), p.get_content()) for p in parts]} {message.items()}"
        )
        assert (message["Subject"], message["To"]) == ("For [PER] ☀", '"[PER]" <email@masked.invalid>')
        assert (parts[2].get_filename(), parts[2].get_content()) == ("[PER].docx.txt", "[PER]'s CV\n")
        assert message["Date"].datetime.hour == 9 and "removed" in parts[3].get_content()


def test_the_names_of_files_and_folders_are_masked(model):
    texts = {"lindqvist/a.txt": "Nothing.", "lindqvist/b.txt": "Marta Lindqvist", "0048213.txt": "", "scan0012.txt": ""}
    for name, text in (texts | {"Marta_CV.txt": "Marta Lindqvist", "MARTA_CV.txt": "Marta Lindqvist"}).items():
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_text(text)

    def written(**options):
        shutil.rmtree("out", ignore_errors=True)
        for _ in range(2):
            spansieve.redact(model, "in", out="out", **finding("Marta Lindqvist"), **options)
        return {path.relative_to("out").as_posix() for path in Path("out").rglob("*.*")}

    assert written() == {"[PER]/a.txt", "[PER]/b.txt", "[ID].txt", "scan0012.txt", "[PER]_CV.txt", "[PER]_CV (2).txt"}
    assert "[PER_1]/b.txt" in written(key="key") and written(keep_file_names=True) > set(texts)
    written(key="key")
    spansieve.restore("out", key="key", out="back")
    assert Path("back/Marta Lindqvist/b.txt").read_text() == "Marta Lindqvist"


def test_a_record_forces_and_forbids_spans_and_a_rule_leaves_only_whole_masks(model):
    record = {"text": "Qx met Omar and Omar", "forced_entities": [[0, 2, "X"]], "forbidden_entities": [[7, 11]]}
    assert spansieve.redact(model, [record], **finding("Omar")).documents[0].text == "[X] met Omar and [PER]"
    options = finding("Hope Baker")
    options["rules"] += [{"pattern": pattern, "forbid": True} for pattern in ("Hope", "a@example.org")]
    assert model.redact("Hope Baker, Hope, a@example.org", **options) == "[PER], Hope, a@example.org"


def test_labels_narrow_and_the_summary_counts_what_they_left(exported):
    def redact(*flags):
        text = "Ana Ruiz lives in Oslo.\n\n4111 1111 1111 1111"
        return CliRunner().invoke(app, ["redact", str(exported()), "-", "--threshold=0.5", *flags], input=text)

    assert redact().stdout == "[PER] lives in [LOC].\n\n[CARD]" and "[CARD]" not in redact("--no-identifiers").stdout
    result = redact("--labels", "PER")
    assert result.stdout.startswith("[PER] lives in Oslo.\n\n4111") and re.search(r"1 LOC.*1 CARD", result.stderr)


def test_a_string_is_a_path_and_a_list_holds_paths_or_texts(model):
    Path("a.txt").write_text("Omar")
    assert [each.text for each in spansieve.redact(model, ["a.txt"], **finding("Omar")).documents] == ["[PER]"]
    assert spansieve.redact(model, ["a@example.org"]).documents[0].text == "[EMAIL]"
    with pytest.raises(InputError, match="goes in a list") as raised:
        spansieve.redact(model, "Omar left")
    assert "Omar" not in str(raised.value)


def test_a_form_that_copied_something_unread_fails_the_last_check(model):
    record = Record([Field("Ana Ruiz")], lambda texts: [next(texts), "by Ana Ruiz"], "a.txt:1")
    with pytest.raises(SpansieveError, match=r"a\.txt:1: something that was masked still shows"):
        list(Masker(model._model, RedactOptions.of(finding("Ana Ruiz"))).mask([record]))
