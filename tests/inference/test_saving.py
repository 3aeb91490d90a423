"""Two runs with one --out."""

import gzip
import shutil

import pytest

from spansieve import Document, InputError
from spansieve.formats import to_line
from spansieve.inference.saving import journal_of, save_predictions

FIRST, SECOND = Document("x" * 1_000_000), Document("Oslo")


def lines(groups):
    return ([(to_line(document) + "\n").encode() for document in group] for group in groups)


def save(groups, out):
    save_predictions(groups, lines, out, {}, resume=False)


def test_a_live_run_is_not_taken_for_a_stopped_one(tmp_path):
    def groups():
        yield [FIRST]
        with pytest.raises(InputError, match="Another process is writing"):
            save([[SECOND]], tmp_path / "out")

    save(groups(), tmp_path / "out")
    assert [path.read_text() for path in tmp_path.iterdir()] == [to_line(FIRST) + "\n"]


@pytest.mark.parametrize(("name", "opened"), [("out", open), ("out.gz", gzip.open)])
def test_a_run_publishes_its_own_records_though_its_journal_is_replaced(tmp_path, name, opened):
    other = journal_of(out := tmp_path / name)

    def groups():
        yield [FIRST]
        shutil.rmtree(other.path)
        with other.opened({}, resume=False):
            other.fill([[Document("another")]], lines, added="readings")
        yield [SECOND]

    save(groups(), out)
    with opened(out, "rt") as file:
        assert file.read().splitlines() == [to_line(FIRST), to_line(SECOND)]
    assert "another" in other.records.read_text()
