import csv
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, permutations, product

import numpy as np
import pytest
from typer.testing import CliRunner

from spansieve import InputError, SpansieveError
from spansieve.cli.main import app
from spansieve.evaluation.resampling import mean_interval, seeded_interval
from spansieve.models.encoders.transformer import TransformerEncoder
from spansieve.models.loading import load_trained
from spansieve.options.prediction import HardwareOptions
from spansieve.options.settings import DEFAULTS
from spansieve.studies.diagnosis import Graph, best_f1, diagnose
from spansieve.studies.measuring import Measurer, _disagreements
from spansieve.studies.plan import read_plan
from spansieve.studies.running import run_study
from spansieve.training.callbacks import count_edges
from spansieve.training.optimiser import Optimiser
from tests import tiny

CORPUS = '[corpora."=tiny"]\ntrain = "tiny.jsonl"\ndev = "tiny.jsonl"\ntest = "tiny.jsonl"\n'


@pytest.fixture
def plan(corpus_file, encoder, tmp_path):
    def write(text, corpus=CORPUS):
        shutil.copy(corpus_file, tmp_path / "tiny.jsonl")
        (tmp_path / "plan.toml").write_text(f"{corpus}\n[settings]\nencoder = '{encoder}'\nepochs = 2\n{text}")
        return tmp_path / "plan.toml"

    return write


def study(plan, out):
    run_study(read_plan(plan, None), out, Measurer(out / "models", {}, keep_models=False))


def rows(out):
    with (out / "results.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_grid_gives_tables_and_plots(plan, tmp_path):
    path = plan('[[grid]]\nmodel = ["local", "crf"]\nsize = [8, "all"]\nseed = [0, 1]')
    out = tmp_path / "out"
    result = CliRunner().invoke(app, ["study", str(path), "--out", str(out)], catch_exceptions=False)
    assert result.stdout.strip() == str(out / "results.md") and "8 runs" in result.stderr
    table = rows(out)
    assert len(table) == 4 * (4 + 1) and {row["corpus"] for row in table} == {"'=tiny"}
    f1 = [100 * float(row["test_f1"]) for row in table if (row["model"], row["size"]) == ("crf", "8")]
    report = (out / "results.md").read_text()
    assert f"| crf | {np.mean(f1):.1f} ± {np.std(f1, ddof=1):.1f} (2) |" in report and "| local, mean |" in report
    with (out / "differences.csv").open(newline="") as file:
        compared = {(row["name"], row["against"]): row for row in csv.DictReader(file) if "size=8" in row["data"]}
    local = [100 * float(row["test_f1"]) for row in table if (row["decoder"], row["size"]) == ("sum", "8")]
    assert float(compared["crf", "local, sum"]["mean"]) == pytest.approx(np.mean(f1) - np.mean(local), abs=0.02)
    times = [float(row["scoring_ms"]) for row in table if (row["model"], row["size"]) == ("crf", "8")]
    mean, low, _, high = report.partition("## Speed")[2].partition("| size=8, crf | ")[2].split()[:4]
    assert float(mean) == pytest.approx(np.prod(times) ** 0.5, rel=0.01)
    assert float(low.strip("(")) <= float(mean) <= float(high.strip(")"))
    for name in ("f1-by-size.png", "learning-curves.png", "graph-nodes.png", "graph-edges.png"):
        assert (out / name).read_bytes().startswith(b"\x89PNG") and name in report
    assert not list((out / "models").iterdir())
    study(plan('[[grid]]\nmodel = "crf"\nsize = 8\nseed = [0, 1]'), out)
    assert len(rows(out)) == 2 and not (out / "differences.csv").exists()


def test_the_times_of_models_that_differ_in_a_setting_are_not_averaged(plan, tmp_path):
    study(plan('[[grid]]\nmodel = "semi-crf"\nfree_null = [true, false]'), tmp_path)
    times = (tmp_path / "results.md").read_text().partition("## Speed")[2]
    assert "| semi-crf, free_null=True | " in times and "| semi-crf, free_null=False | " in times
    assert all(float(row["scoring_ms"]) > 0 < float(row["decoding_ms"]) for row in rows(tmp_path))


@pytest.mark.parametrize(("count", "published_t"), [(2, 12.706), (3, 4.303), (11, 2.228)])
def test_the_interval_of_a_mean_is_students(count, published_t):
    reach = published_t * np.std(range(count), ddof=1) / count**0.5
    middle = (count - 1) / 2
    assert mean_interval(range(count)) == pytest.approx((middle, middle - reach, middle + reach), rel=1e-3)


def test_a_stopped_study_resumes_without_repeating_an_update(plan, tmp_path, monkeypatch):
    path, updates, update = plan("seed = [0, 1]"), [], Optimiser.update
    study(path, tmp_path / "whole")

    def counting(self, number, examples):
        updates.append(number)
        if len(updates) == 7:  # at the start of the second run's second epoch
            raise KeyboardInterrupt
        return update(self, number, examples)

    monkeypatch.setattr(Optimiser, "update", counting)
    with pytest.raises(KeyboardInterrupt):
        study(path, tmp_path / "stopped")
    assert len(rows(tmp_path / "stopped")) == 1
    study(path, tmp_path / "stopped")
    assert updates == [0, 1, 2, 3, 0, 1, 2, 2, 3]
    assert [row["test_f1"] for row in rows(tmp_path / "stopped")] == [
        row["test_f1"] for row in rows(tmp_path / "whole")
    ]


def test_a_failed_run_does_not_end_the_rest(plan, tmp_path):
    with pytest.raises(SpansieveError, match="1 of 2 runs failed"):
        study(plan("window = [500, 30]"), tmp_path / "out")
    assert [row["window"] for row in rows(tmp_path / "out")] == ["30"]
    assert "at most 34 pieces" in next((tmp_path / "out" / "failures").iterdir()).read_text()


def test_frozen_runs_share_their_vectors(plan, tmp_path, monkeypatch):
    encoded, forward = [], TransformerEncoder.forward

    def counting_windows(self, pieces, mask, firsts):
        encoded.append(int(mask.amax(1).sum()))  # several may share a row
        return forward(self, pieces, mask, firsts)

    monkeypatch.setattr(TransformerEncoder, "forward", counting_windows)
    study(plan('freeze_encoder = true\nspan = ["endpoints", "max-pool", "conv"]'), tmp_path / "out")
    assert sum(encoded) == len(tiny.MARKED) * (1 + 3 * 4)  # once, and four times for each run's timing


def test_the_papers_rules_drop_sentences_only_on_request(plan, caplog):
    assert len(read_plan(plan(""), None)[0].dataset.train) == 10
    (run,) = read_plan(plan("", CORPUS + "drop_wider_than = 2\ndrop_empty = true"), None)
    assert len(run.dataset.train) == len(run.dataset.test) == 6 and "keep 6 of 10 sentences" in caplog.text


def test_a_grid_wins_over_a_corpus_and_a_corpus_over_the_settings(plan):
    runs = read_plan(plan("[[grid]]\n[[grid]]\nepochs = 9", CORPUS + "epochs = 5"), None)
    assert [run.settings["epochs"] for run in runs] == [5, 9]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[grid]]\n[[grid]]\nspan = 'endpoint'", r"plan.toml, .*number 2: .*Did you mean 'endpoints'"),
        ("size = 11", "has 10 training sentences"),
        ("[[grid]]\ncorpus = 'other'", "no corpus 'other'"),
        ("seed = []", "empty list"),
        ("[[grid]]\ntune = { seed = [0, 1] }", "seed cannot be tuned"),
        ("[[grid]]\ntune = { null_weight = [0.5, 2] }", "--null-weight is 2"),
        ("[gird]", "Did you mean 'grid'"),
        ("[corpora.more]\ntrain = 'missing.txt'", r"\[corpora.more\]: .*missing.txt"),
        ("= 3", "line"),
    ],
)
def test_a_bad_plan_is_refused_before_any_run(plan, text, message):
    with pytest.raises(InputError, match=message):
        read_plan(plan(text), None)


def test_disagreements_are_found_by_sentence():
    gold, other = (tiny.document(f"It is [Oslo|LOC]. We met {end}.") for end in ("[Ana Ruiz|PER]", "[Ana|PER] Ruiz"))
    found = _disagreements([gold], {"greedy": [gold], "sum": [other], "mean": [gold]})
    assert (found["count"], found["sentences"], found["examples"][0]["text"]) == (1, 2, "We met Ana Ruiz.")
    assert found["examples"][0]["entities"]["sum"] == [("Ana", "PER")]


@pytest.mark.parametrize("seed", range(20))
def test_edges_are_counted_as_the_paper_defines_them(seed):
    rng = np.random.default_rng(seed)
    starts = rng.integers(0, 12, seed)
    spans = np.column_stack([starts, starts + rng.integers(1, 4, seed)])
    edges = [a[1] <= b[0] and not any(a[1] <= c[0] and c[1] <= b[0] for c in spans) for a, b in permutations(spans, 2)]
    assert count_edges(spans) == sum(edges)


def test_results_from_before_a_default_changed_are_kept_apart_until_they_are_made_again(plan, tmp_path, monkeypatch):
    out = tmp_path / "out"
    study(plan("seed = 0"), out)
    monkeypatch.setitem(DEFAULTS, "clip", 5.0)
    study(path := plan("seed = [0, 1]"), out)
    assert [row["clip"] for row in rows(out)] == ["1.0", "5.0"]
    assert "±" not in (out / "results.md").read_text().split("##")[1]
    (out / "runs.jsonl").write_text((out / "runs.jsonl").read_text().splitlines()[1])
    study(path, out)
    assert "clip" not in rows(out)[0] and "±" in (out / "results.md").read_text().split("##")[1]


def test_a_probe_can_be_a_run(plan, tmp_path):
    study(plan("[[grid]]\nprobe = true"), tmp_path / "out")
    (row,) = rows(tmp_path / "out")
    assert row["epochs_run"] == "0" and float(row["dev_f1"]) > 0


class Scripted:
    """Stands in for training: a run's dev F1 follows from its rate, and its test F1 goes the other way."""

    def __init__(self):
        self.made = []

    def measure(self, run):
        settings = {**run.settings, **run.tuned}
        self.made.append((settings["seed"], settings["head_lr"]))
        time.sleep(0.05)
        f1 = {0.1: 0.5, 0.2: 0.7, 0.3: 0.6}[settings["head_lr"]]
        scores = {"decoder": None, "dev": {"f1": f1}, "test": {"f1": 1 - f1}}
        return {"sentences": 1, "used_settings": {"model": "crf", **settings}, "history": [], "scores": [scores]}

    def tidy(self, run): ...


TUNED = "seed = [4, 5, 6]\n[[grid]]\nmodel = 'crf'\ntune = { head_lr = [0.1, 0.2, 0.3] }"


def test_the_trial_that_is_best_on_dev_is_run_with_the_other_seeds(plan, tmp_path):
    runs, measurer = read_plan(plan(TUNED), None), Scripted()
    for _ in range(2):
        run_study(runs, tmp_path, measurer)
    assert measurer.made == [(4, 0.1), (4, 0.2), (4, 0.3), (5, 0.2), (6, 0.2)]
    assert [row["test_f1"] for row in rows(tmp_path)] == ["0.3"] * 3
    report = (tmp_path / "results.md").read_text()
    assert "5 of 5 runs" in report and r"| crf | head_lr=0.2 | 70.0 |" in report


def test_two_studies_share_the_runs_of_one_plan(plan, tmp_path, monkeypatch):
    monkeypatch.setattr("spansieve.studies.report.write_plots", lambda rows, out: {})
    runs, measurers = read_plan(plan(TUNED), None), [Scripted(), Scripted()]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda measurer: run_study(runs, tmp_path / "out", measurer), measurers))
    assert sorted(measurers[0].made + measurers[1].made) == [(4, 0.1), (4, 0.2), (4, 0.3), (5, 0.2), (6, 0.2)]


@pytest.mark.parametrize("seed", range(20))
def test_the_best_f1_of_any_paths_is_that_of_an_enumeration(seed):
    rng, graphs, outcomes = np.random.default_rng(seed), [], []
    for _ in range(3):
        spans = sorted({(a, a + w) for a, w in zip(rng.integers(0, 6, 5), rng.integers(1, 4, 5), strict=True)})
        is_gold = rng.integers(0, 2, len(spans))
        graphs.append(Graph(np.array(spans), is_gold, np.zeros(len(spans))))
        subsets = [set(each) for size in range(6) for each in combinations(range(len(spans)), size)]
        flat = [each for each in subsets if all(spans[a][1] <= spans[b][0] for a, b in combinations(sorted(each), 2))]
        maximal = [each for each in flat if not any(each < other for other in flat)]
        outcomes.append([(is_gold[list(each)].sum(), len(each)) for each in maximal])
        assert graphs[-1].offers_choice == (len(maximal) > 1)
    totals = (np.sum(paths, axis=0) for paths in product(*outcomes))
    assert best_f1(graphs, 12) == pytest.approx(max(2 * correct / (12 + found) for correct, found in totals))


def test_a_model_that_knows_its_data_passes_all_gold(trained):
    model, _ = load_trained(trained(), HardwareOptions())
    found = diagnose(model, [*tiny.corpus(), tiny.document("[Nothing|LOC] happened today.")])
    assert found["gold_passed"] == 17 / 18 and found["f1_at_best"] == found["f1_by_odds"] == 34 / 35


def test_an_interval_covers_the_true_difference_where_both_seeds_and_texts_vary():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(40):
        by_text = rng.normal(0, 0.1, 30)  # how much better the first system is on each, whatever the seed
        chances = (0.55 + by_text + rng.normal(0, 0.02, (3, 1)), np.full((3, 30), 0.5))
        first, second = (np.stack([rng.binomial(50, each), np.full((3, 30), 100)], axis=2) for each in chances)
        _, low, high = seeded_interval(first, second)
        assert high - low < 0.35
        covered += low < 0.05 < high
    assert covered >= 37
