import json
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file
from typer.testing import CliRunner

import spansieve
from spansieve import Document, Entity, InputError
from spansieve.cli.main import app
from spansieve.models.encoders.transformer import TransformerEncoder
from spansieve.models.hardware import choose_hardware
from spansieve.storage.config import read_config
from spansieve.storage.model_folder import read_model
from spansieve.text.widths import usual_width
from spansieve.training.corpus import Corpus
from spansieve.training.first_weights import FirstWeights
from spansieve.training.fitting import Callback, fit
from spansieve.training.job import make_job
from spansieve.training.optimiser import rate_factor
from spansieve.training.planning import make_plan
from spansieve.training.progress import FAST_ENCODER, estimate
from spansieve.training.sampler import block_batches, epoch_batches
from tests import tiny
from tests.tiny import found
from tests.training.samples import UNSEEN

WIDE = tiny.document("We saw [" + " ".join("abcdefghijklmno") + "|FILM] in [Oslo|LOC].")


def metrics(out):
    return [json.loads(line) for line in (out / "metrics.jsonl").read_text().splitlines()]


def test_the_width_limit_follows_the_data(overfit, tmp_path):
    assert overfit([WIDE] * 8).evaluate([WIDE]).f1 == 1
    assert read_config(tmp_path / "model").spec.max_width == 15


@pytest.mark.parametrize("options", [{"max_width": 8}, {"span": "first-token"}])
def test_a_capped_width_is_reported_and_counted_as_missed(train, caplog, options):
    assert train([WIDE] * 8, **tiny.OVERFIT, **options).evaluate([WIDE]).recall == 0.5
    assert "8 of 16 training entities (50.0%) are wider than the limit of 8" in caplog.text


def test_an_entity_inside_a_word_is_reported(train, caplog):
    train([*tiny.corpus(), tiny.document("Un[believ|PER]able", id="odd")])
    assert "do not start and end at word boundaries" in caplog.text and "document 'odd': 'believ'" in caplog.text


def test_entities_far_beyond_the_encoders_limit_are_learnt(train):
    document = tiny.document("in " * 510 + "[Ana Ruiz|PER] at [Oslo|LOC]" + " in" * 40)
    assert train([document] * 4, **tiny.OVERFIT).evaluate([document]).f1 == 1


def test_the_splitter_is_saved_with_the_model(train):
    model = train([tiny.document("de l'[Oslo|LOC] ici")] * 8, **tiny.OVERFIT)
    assert found(model.predict("de l'Oslo ici")) == [("Oslo", "LOC")]


def test_data_without_entities_is_refused_at_once(train, tmp_path):
    with pytest.raises(InputError, match=r"no entities.*another column"):
        train([Document("Nothing here.")])
    assert not (tmp_path / "model").exists()


def test_early_stopping_keeps_the_best_epoch(train, tmp_path):
    model = train(**tiny.OVERFIT | {"epochs": 60, "patience": 3})
    scores = [line["dev_f1"] for line in metrics(tmp_path / "model")]
    assert len(scores) == scores.index(max(scores)) + 4 < 60
    assert model.evaluate(tiny.corpus()).f1 == max(scores)


def test_accumulation_equals_a_larger_batch(train, tmp_path):
    encoder = tiny.make_encoder(tmp_path / "encoder", "modernbert")  # it has no dropout of its own
    for name, batches in {"one": {"batch_size": 6}, "three": {"batch_size": 2, "accumulate": 3}}.items():
        train(out=tmp_path / name, encoder=encoder, dropout=0, **batches)
    one, three = ([line["loss"] for line in metrics(tmp_path / name)] for name in ("one", "three"))
    assert one == pytest.approx(three, rel=1e-4)


def test_a_frozen_encoder_reads_each_sentence_once_and_stays_as_it_was(train, encoder, tmp_path, monkeypatch):
    rows, forward = [], TransformerEncoder.forward
    monkeypatch.setattr(
        TransformerEncoder, "forward", lambda self, **batch: rows.append(len(batch["firsts"])) or forward(self, **batch)
    )
    train(freeze_encoder=True, epochs=4)
    assert sum(rows) == len(tiny.MARKED)
    saved = read_model(tmp_path / "model").weights
    assert all(
        np.array_equal(saved[f"encoder.{k}"], v)
        for k, v in TransformerEncoder.pretrained(encoder)[0].state_dict().items()
    )


def test_options_come_from_a_file_and_are_saved(train, tmp_path):
    (tmp_path / "options.toml").write_text('epochs = 7\nmax-width = 4\nword_evidence = false\nspan = "max-pool"\n')
    train(config=tmp_path / "options.toml", epochs=1)
    settings = read_config(tmp_path / "model").settings
    assert [settings[name] for name in ("epochs", "max_width", "word_evidence", "span")] == [1, 4, False, "max-pool"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epoch": 3}, "Did you mean 'epochs'"),
        ({"epochs": 0}, "at least 1"),
        ({"epochs": "3"}, "Give a whole number"),
        ({"head_lr": float("nan")}, "Give a number"),
        ({"model": "semicrf"}, "Did you mean 'semi-crf'"),
        ({"model": "crf", "nested": True}, "--nested has no meaning for the crf model"),
        ({"window": 500}, "at most 34 pieces"),
        ({"device": "abacus"}, "the device 'abacus'"),
        ({"encoder": "./no/such/encoder"}, "is not a folder"),
        ({"config": "missing.toml"}, "missing.toml"),
    ],
)
def test_bad_options(train, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        train(**options)
    assert not (tmp_path / "model").exists()


def test_an_encoder_without_a_tokenizer_is_refused(train, tmp_path):
    tiny.make_encoder(tmp_path / "encoder")
    for path in (tmp_path / "encoder").glob("tokenizer*"):
        path.unlink()
    with pytest.raises(InputError, match="fast tokenizer"):
        train(encoder=tmp_path / "encoder")


@pytest.mark.parametrize("model", ["filtered-semi-crf", "semi-crf", "crf"])
@pytest.mark.parametrize("says", ["annotated_labels", "annotated_regions"])
def test_what_was_not_annotated_is_not_learnt_as_null(train, model, says):
    whole = tiny.document("[Omar|PER] is in [Oslo|LOC]")
    partial = replace(whole, entities=whole.entities[:1], **{says: ["PER"] if says == "annotated_labels" else [(0, 4)]})
    assert train([whole, *[partial] * 7], dev=[partial], model=model, **tiny.OVERFIT).evaluate([whole]).f1 == 1


@pytest.mark.parametrize("kind", ["filtered-semi-crf", "crf"])
def test_a_new_type_is_added_and_the_old_ones_survive(train, trained, kind):
    def only_days(document):
        start = document.text.find("today")
        return Document(document.text, [Entity(start, start + 5, "today", "DAY")] if start >= 0 else [])

    days = [only_days(document) for document in tiny.corpus()]
    model = train(days, init=trained(model=kind), **tiny.OVERFIT)
    assert model.labels == ("LOC", "ORG", "PER", "DAY")
    assert model.evaluate(days, labels=["DAY"]).f1 == 1
    assert model.evaluate(tiny.corpus(), labels=["LOC", "ORG", "PER"]).f1 == 1


def test_init_starts_where_the_old_model_ended(train, trained, model):
    continued = train([*tiny.corpus(), WIDE], init=trained(), epochs=1, encoder_lr=1e-9, head_lr=1e-9)
    assert continued.evaluate(tiny.corpus(), labels=model.labels).f1 == 1
    with pytest.raises(InputError, match=r"--span is 'conv', but .* has 'endpoints'"):
        train(init=trained(), span="conv", overwrite=True)


def test_batches_hold_every_example_once_and_similar_lengths():
    lengths = [(37 * index) % 101 for index in range(1003)]
    batches = epoch_batches(lengths, 8, seed=0, epoch=0)
    assert sorted(index for batch in batches for index in batch) == list(range(1003))
    assert len(batches) == 126 and batches != epoch_batches(lengths, 8, seed=0, epoch=1)
    assert sum(len(batch) * max(lengths[index] for index in batch) for batch in batches) < 1.1 * sum(lengths)


@pytest.mark.parametrize("size", [1, 2, 8, 15])
def test_batches_keep_whole_the_blocks_that_are_smaller_than_one(size):
    sources = [block for block in range(200) for _ in range(1 + (5 * block) % 7)]
    batches = block_batches(sources, size, seed=0, epoch=0)
    assert sorted(index for batch in batches for index in batch) == list(range(len(sources)))
    assert len(batches) == -(-len(sources) // size) and all(0 < len(batch) < 2 * size for batch in batches)
    assert batches != block_batches(sources, size, seed=0, epoch=1)
    if size > 7:  # but for the last cut, which must leave the last batch something
        assert sum(len({sources[index] for index in batch}) for batch in batches) <= 201


def test_the_rate_rises_then_falls():
    assert [rate_factor(update, 5, warmup=0.4) for update in range(5)] == [0.5, 1, 0.75, 0.5, 0.25]


def test_a_long_estimate_names_a_faster_encoder():
    assert "5.0 hours" in estimate(18_000, 12 * 768**2) and FAST_ENCODER in estimate(18_000, 12 * 768**2)
    assert FAST_ENCODER not in estimate(600, 12 * 768**2) + estimate(18_000, 6 * 384**2)


def test_the_package_exports_little():
    assert all(getattr(spansieve, name) for name in spansieve.__all__)
    assert not hasattr(spansieve, "Network")


def test_a_stray_wide_annotation_does_not_set_the_width(train, tmp_path, caplog):
    train([*tiny.corpus(), tiny.document("[" + "we " * 199 + "met|ORG]")], epochs=1)
    assert read_config(tmp_path / "model").spec.max_width == 3
    assert "1 of 18 training entities (5.6%) are wider than the limit of 3" in caplog.text


@pytest.mark.parametrize(
    ("widths", "expected"),
    [
        ([], 1),
        ([200], 200),
        ([2] * 50 + [30], 30),
        ([2] * 50 + [90] * 3, 2),
        ([2] * 50 + [90] * 4, 90),
        (range(1, 69), 68),
    ],
)
def test_only_rare_and_far_wider_entities_are_outliers(widths, expected):
    assert usual_width(widths) == expected


@pytest.mark.parametrize("has_dev", [True, False])
def test_dev_labels_from_the_old_model_are_marked_as_such(train, trained, tmp_path, capsys, has_dev):
    people = [replace(e, entities=[n for n in e.entities if n.label == "PER"]) for e in [*tiny.corpus(), *UNSEEN]]
    train(people[:10] * 3, dev=people[10:] if has_dev else None, init=trained(), holdout=0.5, quiet=False)
    for text in (capsys.readouterr().err, (tmp_path / "model" / "README.md").read_text()):
        assert "LOC, ORG are model-labelled" in text and "agreement with the old model" in text


def test_several_files_in_other_formats_and_names_train_one_model(encoder, tmp_path):
    documents = [tiny.document(marked.replace("PER", "Person")) for marked in tiny.MARKED[:5]] + tiny.corpus()[5:]
    files = tmp_path / "first.conll", tmp_path / "second.jsonl"
    spansieve.write(documents[:5], files[0], keep_text=True)
    spansieve.write(documents[5:], files[1])
    flags = ["--out", tmp_path / "model", "--encoder", encoder, "--epochs=1", "--holdout=0", "--rename=Person=PER"]
    CliRunner().invoke(app, list(map(str, ["train", *files, *flags])), catch_exceptions=False)
    config = read_config(tmp_path / "model")
    assert config.labels == ("LOC", "ORG", "PER") and config.training["entities"] == 17


def test_fit_gives_a_model_in_memory_and_tells_its_callbacks(encoder, tmp_path, monkeypatch):
    class Counting(Callback):
        updates = epochs = 0

        def after_update(self, training, loss):
            self.updates += 1

        def after_epoch(self, training):
            self.epochs += 1

    monkeypatch.chdir(tmp_path)
    job = make_job({"encoder": encoder, **tiny.OVERFIT})
    first = FirstWeights.load(job, ["LOC", "ORG", "PER"], choose_hardware(job.hardware))
    plan = make_plan(job, Corpus(tiny.corpus(), []), first)
    model = fit(plan.train, UNSEEN, plan.config, plan.recipe, init=first, callbacks=[counting := Counting()])
    assert (counting.updates, counting.epochs) == (75, 25) and not list(tmp_path.iterdir())
    assert spansieve.score(tiny.corpus(), list(model.pipeline().annotate(tiny.corpus()))).f1 == 1
    model.save(tmp_path / "saved")
    assert spansieve.load(tmp_path / "saved").evaluate(UNSEEN).f1 == model.assessment.evaluation.f1


def test_data_that_often_nests_gets_a_nested_model(train, tmp_path, caplog):
    nests = tiny.document("We met the [Bank of [Peru|LOC]|ORG].")
    for documents, options, is_nested in (
        ([*tiny.corpus(), nests, nests], {}, True),
        ([*tiny.corpus() * 4, nests], {}, False),
        ([*tiny.corpus(), nests, nests], {"nested": False}, False),
        ([*tiny.corpus(), nests, nests], {"model": "crf"}, False),
    ):
        caplog.clear()
        train(documents, epochs=1, overwrite=True, **options)
        assert read_config(tmp_path / "model").spec.nested == ("the model is nested" in caplog.text) == is_nested


@pytest.mark.parametrize(
    ("text", "is_english"),
    [
        (" ".join(each.text for each in tiny.corpus()), True),
        ("Nike Air Max 90 black size 10, Adidas Ultraboost white", True),
        ("Angela Merkel besuchte am Montag die Firma Siemens in München. Der Vorstand hat sie dort begrüßt.", False),
        ("De burgemeester van Amsterdam heeft gisteren in de stad met Jan gesproken.", False),
        ("김민준은 서울에 산다.", False),
    ],
)
def test_the_default_encoder_follows_the_language_and_a_given_one_stays(text, is_english):
    def chosen(**options):
        return make_job(options).for_language([Document(text)]).recipe.encoder

    assert chosen() == ("FacebookAI/roberta-base" if is_english else "FacebookAI/xlm-roberta-base")
    assert chosen(encoder="FacebookAI/roberta-base") == "FacebookAI/roberta-base"


def test_a_models_own_predictions_are_not_gold(train, model):
    predicted = list(model.annotate([each.text for each in tiny.corpus()]))
    with pytest.raises(InputError, match="--trust-predictions"):
        train(predicted)
    assert train(predicted, trust_predictions=True).labels == model.labels


@pytest.mark.parametrize("model", ["filtered-semi-crf", "local", "semi-crf", "crf"])
def test_a_model_in_the_papers_form_starts_from_no_entities(train, model):
    options = {"hidden_size": 0, "word_evidence": False} if model != "crf" else {}
    barely_trained = train(model=model, epochs=1, encoder_lr=1e-9, head_lr=1e-9, **options)
    assert not any(barely_trained.predict([each.text for each in tiny.corpus()]))


def test_frozen_pieces_stay_while_the_layers_learn(train, encoder, tmp_path):
    train(freeze_pieces=True)
    before, after = load_file(f"{encoder}/model.safetensors"), load_file(tmp_path / "model" / "model.safetensors")
    same = [name for name, each in before.items() if np.array_equal(each, after.get(f"encoder.model.{name}"))]
    assert same == ["embeddings.word_embeddings.weight"]
