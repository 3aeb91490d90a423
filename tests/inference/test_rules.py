import json
import pickle
import random

import openpyxl
import pytest
from typer.testing import CliRunner

import spansieve
from spansieve import Entity, InputError
from spansieve.cli.main import app
from tests import tiny

TEXT = "The Bank of Peru hired Ana Ruiz. See OPS-12."
RULES = [
    {"label": "LOC", "pattern": "Peru"},
    {"label": "TICKET", "regex": r"[A-Z]{2,5}-\d+"},
    {"label": "PER", "pattern": "Ana Ruiz", "forbid": True},
]


def written(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize("kind", [{}, {"model": "crf"}, {"model": "semi-crf"}])
def test_rules_are_the_constraints_that_they_match(trained, loaded, kind):
    model = loaded(trained(**kind))
    entities = model.predict(TEXT, rules=RULES)
    assert entities == model.predict(TEXT, force=[(12, 16, "LOC"), (37, 43, "TICKET")], forbid=[(23, 31, "PER")])
    assert Entity(37, 43, "OPS-12", "TICKET", 1.0) in entities and ("Bank of Peru", "ORG") not in tiny.found(entities)
    assert model.readings(TEXT, rules=RULES)[0].entities == entities


def test_labels_and_a_records_own_constraints_come_first(model):
    assert tiny.found(model.predict(TEXT, rules=RULES, labels=["TICKET"])) == [("OPS-12", "TICKET")]
    assert ("Peru", "LOC") not in tiny.found(model.predict(TEXT, rules=RULES, force=[(9, 16, "X")]))
    assert ("Peru", "LOC") not in tiny.found(model.predict(TEXT, rules=RULES, forbid=[(12, 16)]))


def test_every_kind_of_file_gives_the_same_rules(model, tmp_path):
    rows = [["Label", "Pattern ", "regex", "forbid"], ["LOC", "Peru"], [], ["TICKET", None, RULES[1]["regex"]]]
    rows.append(["PER", "Ana Ruiz", None, True])
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(tmp_path / "rules.xlsx")
    for name, separator, encoding in [("rules.csv", ";", "utf-8-sig"), ("rules.txt", "\t", "utf-16")]:
        lines = [separator.join(str(cell or "") for cell in row) for row in rows]
        (tmp_path / name).write_text("\r\n".join(lines), encoding=encoding)
    (tmp_path / "rules.json").write_text(json.dumps(RULES, indent=2))
    written(tmp_path / "rules.jsonl", RULES)
    for path in tmp_path.iterdir():
        assert model.predict(TEXT, rules=path) == model.predict(TEXT, rules=RULES), path


def test_a_changed_file_is_read_again(model, tmp_path):
    for label in ("A", "BB"):
        path = written(tmp_path / "rules.jsonl", [{"label": label, "pattern": "hired"}])
        assert ("hired", label) in tiny.found(model.predict(TEXT, rules=path))


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"label": "X", "pattern": [{"LOWER": "a"}]}, "Token patterns are not read"),
        ({"label": "X", "regex": "("}, "not a regular expression"),
        ({"label": "X", "patern": "a"}, "either a 'pattern' or a 'regex'"),
        ({"pattern": "a"}, "no 'label'"),
        ({"label": "X", "pattern": "a", "forbid": "perhaps"}, "true or false"),
        ({"label": "PERS", "pattern": "a", "forbid": True}, "Did you mean 'PER'"),
    ],
)
def test_a_bad_rule_is_named_with_its_line(model, tmp_path, record, message):
    with pytest.raises(InputError, match=f"rules.jsonl:2: .*{message}"):
        model.predict("", rules=written(tmp_path / "rules.jsonl", [RULES[0], record]))


def test_the_rules_are_an_input_like_any_other(trained, tmp_path):
    path = str(written(tmp_path / "rules.jsonl", RULES))
    result = CliRunner().invoke(app, ["predict", str(trained()), "--text", TEXT, "--rules", path, "--out", path])
    assert "also an input" in str(result.exception)


ODD = "Li Ruiz Bank Wei of Acme Omar Peru Lima Ana Oslo Bank met Zoë"


def test_each_label_has_its_own_threshold(model):
    def of(label, **options):
        return [entity for entity in model.predict(ODD, **options) if entity.label == label]

    assert of("PER", threshold={"PER": 0}) == of("PER", threshold=0) != of("PER")
    assert of("LOC", threshold={"PER": 0}) == of("LOC") != []
    assert of("LOC", threshold={"PER": 0, "*": 1}) == []
    for threshold, message in [({"PERS": 0.1}, "Did you mean"), ({"PER": 2}, "at most 1"), ("PER=1", "Give a number")]:
        with pytest.raises(InputError, match=message):
            model.predict(ODD, threshold=threshold)


def test_the_flag_takes_several_thresholds(model, trained):
    result = CliRunner().invoke(app, ["predict", str(trained()), "--text", ODD, "--threshold=.9", "--threshold=PER=0"])
    expected = model.predict(ODD, threshold={"*": 0.9, "PER": 0})
    assert [(e["text"], e["label"]) for e in json.loads(result.stdout)["entities"]] == tiny.found(expected)


def test_a_model_learns_to_trust_a_list_and_keeps_it(train, tmp_path):
    """The encoder knows none of these letters, so only the list tells a drug from another word."""
    rng = random.Random(0)
    words = list(dict.fromkeys("".join(rng.choices("αβγδεζηθ", k=5)) for _ in range(120)))
    documents = [tiny.document(f"We met {f'[{word}|DRUG]' if n % 2 else word} today") for n, word in enumerate(words)]
    path = written(tmp_path / "rules.jsonl", [{"label": "TERM", "pattern": word} for word in words[1::2]])
    options = {"dev": documents[:80], "epochs": 4, "head_lr": 1e-2, "rules": path}
    train(documents[:80], **options)
    written(path, [{"label": "OTHER", "pattern": word} for word in words[::2]])
    with pytest.raises(InputError, match="other data or rules"):
        train(documents[:80], resume=True, **options)
    path.unlink()
    spansieve.export(tmp_path / "model", out=tmp_path / "export")
    train(documents[:80], init=tmp_path / "model", out=tmp_path / "next", epochs=1)
    for folder in ("model", "export", "next"):
        model = spansieve.load(tmp_path / folder)
        assert model.evaluate(documents[80:]).f1 == 1
        assert pickle.loads(pickle.dumps(model)).evaluate(documents[80:]).f1 == 1
