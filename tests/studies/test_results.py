"""The file of a study's results."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from spansieve import InputError
from spansieve.studies.datasets import Dataset
from spansieve.studies.plan import Run
from spansieve.studies.report import write_report
from spansieve.studies.results import Results
from tests import tiny
from tests.support import ROOT

DATASET = Dataset("tiny", tiny.corpus(), tiny.corpus(), [])
MEASURED = {"used_settings": {}, "history": [], "scores": []}
SHIPPED = sorted(path.parent for path in (ROOT / "studies" / "results").glob("*/results.md"))


def run(seed):
    return Run(DATASET, None, {"seed": seed})


@pytest.fixture
def format_1(tmp_path):
    return shutil.copytree(ROOT / "tests" / "fixtures" / "format-1" / "study", tmp_path / "study")


def test_studies_that_share_a_folder_keep_each_others_results(tmp_path):
    together = threading.Barrier(4)

    def study(first):
        together.wait()
        for seed in range(first, 24, 4):
            Results(tmp_path).put(run(seed), MEASURED)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(study, range(4)))
    assert set(Results(tmp_path).read()) == {run(seed).name for seed in range(24)}


def test_a_write_that_breaks_off_leaves_the_earlier_results(tmp_path, monkeypatch):
    results = Results(tmp_path)
    results.put(run(0), MEASURED)

    def full_disk(path, text, **_):
        path.write_bytes(text[:20].encode())
        raise OSError("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "write_text", full_disk)
        results.put(run(1), MEASURED)
    results.put(run(2), MEASURED)
    assert list(results.read()) == [run(0).name, run(2).name]


def test_a_traceback_stays_until_its_run_succeeds(tmp_path):
    results = Results(tmp_path)
    mended, broken = (results.put_failure(run(seed), "Traceback") for seed in (0, 1))
    results.put(run(0), MEASURED)
    assert not mended.exists() and broken.read_text() == "tiny seed=1\n\nTraceback"


def test_format_1_is_copied_in_once_and_its_files_stay(format_1):
    (file,) = (format_1 / "runs").iterdir()
    before, results = file.read_bytes(), Results(format_1)
    (format_1 / "runs" / "notes.json").write_text("the user's own")
    results.put(run(0), MEASURED)
    results.migrate()
    results.migrate()
    new, migrated = map(json.loads, results.path.read_text().splitlines())
    assert new["run"] == run(0).name
    assert migrated == json.loads(before) | {"format_version": 2, "run": file.stem}
    assert file.read_bytes() == before


def test_a_damaged_file_of_format_1_is_named(format_1):
    (file,) = (format_1 / "runs").iterdir()
    file.write_text("{")
    with pytest.raises(InputError, match=f"{file.name} is damaged .* Delete the file"):
        Results(format_1).migrate()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"format_version": 3}', "was written by a newer spansieve, in format 3"),
        ('{"format_version": 2, "ru', "is damaged .* Delete that line"),
        ("[]", "is damaged .* Delete that line"),
        ('{"format_version": 2}', "is damaged .*lacks run, corpus"),
    ],
)
def test_a_line_that_cannot_be_read_is_refused_with_its_place(tmp_path, line, message):
    results = Results(tmp_path)
    results.put(run(0), MEASURED)
    results.path.write_text(text := f"{results.path.read_text()}\n{line}\n")
    with pytest.raises(InputError, match=f"runs.jsonl:3 {message}"):
        results.put(run(1), MEASURED)
    assert results.path.read_text() == text


@pytest.mark.parametrize("folder", SHIPPED, ids=lambda folder: folder.name)
def test_the_shipped_tables_follow_from_the_shipped_runs(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("spansieve.studies.report.write_plots", lambda rows, out: {})  # they take seconds
    results = list(Results(folder).read().values())
    write_report(results, len(results), tmp_path)
    assert (tmp_path / "results.csv").read_bytes() == (folder / "results.csv").read_bytes()
    tables = (folder / "results.md").read_text(encoding="utf-8").partition("\n## Plots")[0]
    assert (tmp_path / "results.md").read_text(encoding="utf-8") == tables


def test_the_report_gives_the_last_size_of_the_graphs_and_keeps_f1_between_0_and_100(tmp_path, monkeypatch):
    monkeypatch.setattr("spansieve.studies.report.write_plots", lambda rows, out: {})
    stored = next(iter(Results(ROOT / "tests" / "fixtures" / "format-3" / "study").read().values()))
    results = []
    for seed, (f1, candidates) in enumerate([(0, 21), (0.6, 22), (0.6, 23)]):
        sizes = [{"words": 20, "candidates": 90}, {"words": 20, "candidates": candidates}]
        history = [stored["history"][0] | {"dev_f1": f1, "graph_sizes": sizes}]
        results.append(stored | {"settings": {"seed": seed}, "history": history})
    write_report(results, 3, tmp_path)
    graphs, _, speed = (tmp_path / "results.md").read_text(encoding="utf-8").partition("## Speed")
    assert "| 110.0 (97.6 to 122.4) |" in graphs  # 4.303 * 5 / sqrt(3) to each side
    assert "| 40.0 (0.0 to 100.0) |" in speed
