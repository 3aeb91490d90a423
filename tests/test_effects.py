"""Each option and mechanism changes what a model does, as the manual says. Only the public API is used.

Most models here train for one long epoch, so that the choice of the best epoch plays no part.
"""

import json
import random
import string
from functools import cache
from statistics import fmean
from unittest import mock

import pytest
from safetensors.numpy import load_file, save_file

import spansieve
from tests import tiny

FAST = {"epochs": 1, "batch_size": 16, "encoder_lr": 2e-3, "head_lr": 1e-2, "dropout": 0, "quiet": True}
FILTERED = "filtered-semi-crf"

# All are whole pieces of the tiny tokenizer, which spells out any name.
CUES = {"PER": "met", "LOC": "in", "ORG": "at"}
FILLERS = ["is", "cold", "today", "and", "we", "the", "firm", "moved", "happened", "says"]


def attentive_encoder(folder):
    """A new encoder passes so little between words that it takes long to start using them. This one passes more."""
    tiny.make_encoder(folder)
    weights = load_file(folder / "model.safetensors")
    for part in ("self.value", "output.dense"):
        key = f"encoder.layer.0.attention.{part}.weight"
        weights[key] = 15 * weights[key]
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    return folder


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    """Gives the folder of a new model."""
    encoder = attentive_encoder(tmp_path_factory.mktemp("encoder"))

    def run(train, dev, **options):
        out = tmp_path_factory.mktemp("model")
        spansieve.train(train, dev, out=out, encoder=encoder, **FAST | options)
        return out

    return run


def repeated(counts):
    return [tiny.document(marked) for marked, count in counts.items() for _ in range(count)]


def name(rng, letters=string.ascii_lowercase):
    return " ".join("".join(rng.choices(letters, k=3)).title() for _ in range(rng.randint(1, 2)))


def fillers(rng):
    return rng.choices(FILLERS, k=rng.randint(1, 3))


def cued_sentences(count, seed):
    """Only the word before a name gives its label away."""
    rng = random.Random(seed)
    return [
        tiny.document(" ".join([*fillers(rng), CUES[label], f"[{name(rng)}|{label}]", *fillers(rng)]) + ".")
        for label in rng.choices(list(CUES), k=count)
    ]


def cued_documents(count, seed):
    """Only the sentence before a name gives its label away."""
    rng = random.Random(seed)
    documents = []
    for label in rng.choices(list(CUES), k=count):
        first, second = f"We {CUES[label]}.", f"[{name(rng)}|{label}] {rng.choice(FILLERS)}."
        sentences = [(0, len(first)), (len(first) + 1, len(first) + 1 + len(tiny.document(second).text))]
        documents.append(tiny.document(f"{first} {second}", sentences=sentences))
    return documents


@pytest.mark.parametrize("kind", [FILTERED, "semi-crf", "local", "crf"])
def test_a_model_finds_unseen_names_in_unseen_sentences(fit, kind):
    train, dev = cued_sentences(1600, seed=0), cued_sentences(40, seed=1)
    seen_names = {word for each in train + dev for word in each.entities[0].text.split()}
    seen_frames = {each.text.replace(each.entities[0].text, "") for each in train + dev}
    test = [
        each
        for each in cued_sentences(300, seed=2)
        if seen_names.isdisjoint(each.entities[0].text.split())
        and each.text.replace(each.entities[0].text, "") not in seen_frames
    ]
    assert len(test) > 100
    # Finding every name and guessing its label would give a third.
    assert spansieve.load(fit(train, dev, model=kind)).evaluate(test).f1 > 0.85


@pytest.fixture(scope="module")
def overconfident(fit):
    """Is taught that Oslo is nearly always a place and Lima mostly. On the dev set, 60% and 20% of them are."""

    def corpus(oslo, lima, total, before="We met"):
        counts = {"Oslo": round(oslo * total), "Lima": round(lima * total)}
        return repeated(
            {f"{before} [{city}|LOC].": count for city, count in counts.items()}
            | {f"{before} [{city}|ORG].": total - count for city, count in counts.items()}
        )

    return spansieve.load(fit(corpus(0.98, 0.7, 800, "We hired"), corpus(0.6, 0.2, 200), batch_size=32))


@pytest.mark.parametrize(("city", "precision"), [("Oslo", 0.6), ("Lima", 0.2)])
def test_a_score_is_how_often_such_an_entity_was_right_on_the_dev_set(overconfident, city, precision):
    (entity,) = overconfident.predict(f"We met {city}.")
    assert (entity.text, entity.label) == (city, "LOC")
    assert entity.score == pytest.approx(precision, abs=0.08)


def test_a_threshold_applies_to_calibrated_scores(overconfident):
    oslo, lima = overconfident.predict(["We met Oslo.", "We met Lima."], threshold=0.4)
    assert (tiny.found(oslo), tiny.found(lima)) == ([("Oslo", "LOC")], [])


# With a null weight of 0.1, a span that is an entity f of the time gets the probability f / (f + 0.1 (1 - f)).
AMBIGUOUS = {
    "[Ana Ruiz|PER] moved": 14,  # 0.96
    "[Ana|PER] [Ruiz|PER] moved": 6,  # 0.81 each: more in sum, and less on average
    "[Acme Li Wei|PER]": 8,  # 0.87
    "[Acme|PER] Li Wei": 9,  # 0.94, the heaviest
    "[Acme|PER] [Li Wei|PER]": 3,  # 0.64, which pulls the mean of the two down to 0.79
}
DECODED = {
    "none": [{"Ana", "Ruiz", "Ana Ruiz"}, {"Acme", "Li Wei", "Acme Li Wei"}],
    "greedy": [{"Ana Ruiz"}, {"Acme", "Li Wei"}],
    "sum": [{"Ana", "Ruiz"}, {"Acme", "Li Wei"}],
    "mean": [{"Ana Ruiz"}, {"Acme Li Wei"}],
}


@pytest.fixture(scope="module")
def undecided(fit):
    @cache
    def model(decoder):
        corpus = repeated(AMBIGUOUS)
        options = {"null_weight": 0.1, "word_evidence": False, "batch_size": 40}
        return spansieve.load(fit(corpus * 100, corpus * 5, model="local", decoder=decoder, **options))

    return model


def decoded(model, **options):
    return [{entity.text for entity in each} for each in model.predict(["Ana Ruiz moved", "Acme Li Wei"], **options)]


@pytest.mark.parametrize("decoder", DECODED)
def test_the_decoder_of_a_call_settles_overlaps(undecided, decoder):
    assert decoded(undecided("mean"), decoder=decoder) == DECODED[decoder]


@pytest.mark.parametrize("decoder", ["none", "mean"])
def test_the_decoder_is_otherwise_as_trained(undecided, decoder):
    assert decoded(undecided(decoder)) == DECODED[decoder]


@pytest.fixture(scope="module")
def with_context(fit):
    return spansieve.load(fit(cued_documents(1200, seed=0), cued_documents(40, seed=1), context=4))


def test_a_model_trained_with_context_reads_the_sentence_before(with_context):
    assert with_context.evaluate(cued_documents(150, seed=2)).f1 > 0.85


def test_a_model_trained_on_blocks_reads_the_sentence_before(fit):
    model = spansieve.load(fit(cued_documents(1200, seed=0), cued_documents(40, seed=1), block=64))
    assert model.evaluate(cued_documents(150, seed=2)).f1 > 0.85


def test_a_call_can_take_the_context_away(with_context):
    assert with_context.evaluate(cued_documents(150, seed=2), context=0).f1 < 0.55


def test_a_call_can_give_context_to_a_model_trained_without(one_update):
    model = spansieve.load(one_update(context=0))

    def last_score(before, **options):
        return model.predict(f"{before} Ana Ruiz lives in Oslo.", threshold=0, **options)[-1].score

    one, other = "Nothing happened today.", "Oslo is cold, says Omar."
    assert last_score(one, context=8) != pytest.approx(last_score(other, context=8), rel=1e-3)
    assert last_score(one) == pytest.approx(last_score(other), rel=1e-5)


# With word evidence a new filter passes nothing, so the gold path has no rival and the global scores nothing to learn.
MANY_CANDIDATES = {"word_evidence": False}


@pytest.fixture(scope="module")
def one_update(fit):
    """The same seed and data give the same model, so any difference is the options' doing."""

    @cache
    def fitted(**options):
        # A head that starts from null has no candidates in its first update, and next to no loss on null spans.
        with mock.patch("spansieve.models.heads.span._FIRST_NULL_SCORE", 0.0):
            return fit(tiny.corpus(), tiny.corpus(), warmup=0, **options)

    return fitted


def first_loss(folder):
    return json.loads((folder / "metrics.jsonl").read_text().splitlines()[0])["loss"]


def head(folder):
    return {name: array for name, array in load_file(folder / "model.safetensors").items() if name.startswith("head.")}


def head_size(folder):
    return sum(array.size for array in head(folder).values())


def has_learnt_transitions(folder):
    return any(array.any() for name, array in head(folder).items() if "transitions" in name)


def scores(folder, text):
    """A threshold of 0 brings in spans even if the model has learnt next to nothing."""
    found = [entity.score for entity in spansieve.load(folder).predict(text, threshold=0)]
    assert found
    return found


@pytest.mark.parametrize("kind", [FILTERED, "semi-crf", "crf"])
def test_transitions_are_learnt_unless_switched_off(one_update, kind):
    options = {"model": kind} | (MANY_CANDIDATES if kind == FILTERED else {})
    assert has_learnt_transitions(one_update(**options))
    assert not has_learnt_transitions(one_update(**options, transitions=False))


def test_without_the_global_loss_only_the_filter_is_trained(one_update):
    filter_only, local = one_update(global_loss=False, **MANY_CANDIDATES), one_update(model="local", **MANY_CANDIDATES)
    assert first_loss(filter_only) == pytest.approx(first_loss(local), rel=1e-4)
    assert head_size(filter_only) == head_size(local) < head_size(one_update(transitions=False, **MANY_CANDIDATES))


def test_span_selection_has_one_global_score_and_no_transitions(one_update):
    selecting = one_update(span_selection=True, **MANY_CANDIDATES)
    assert not has_learnt_transitions(selecting)
    assert first_loss(selecting) != first_loss(one_update(transitions=False, **MANY_CANDIDATES))


def test_free_nulls_add_segmentations_that_compete_with_the_gold(one_update):
    assert first_loss(one_update(model="semi-crf", free_null=True)) > 1.02 * first_loss(one_update(model="semi-crf"))


@pytest.mark.parametrize("kind", [FILTERED, "local"])
def test_the_null_weight_scales_the_loss_of_null_spans(one_update, kind):
    low, middle, high = (
        first_loss(one_update(model=kind, word_evidence=False, null_weight=weight)) for weight in (0.2, 0.6, 1.0)
    )
    assert high > 1.5 * low
    assert middle == pytest.approx(fmean([low, high]), rel=1e-3)


@pytest.mark.parametrize("kind", [FILTERED, "semi-crf", "local"])
def test_word_evidence_is_a_tagger_that_speaks_before_the_span_scores_have_learnt_anything(one_update, kind):
    unlearnt = one_update(model=kind, word_evidence=True, encoder_lr=1e-12, head_lr=1e-12)
    assert head_size(unlearnt) > head_size(one_update(model=kind, word_evidence=False))
    assert scores(unlearnt, "Oslo") != pytest.approx(scores(unlearnt, "today"), rel=1e-3)


def test_only_word_shapes_show_the_case_of_a_word_that_the_encoder_does_not_know(one_update):
    shaped, plain = one_update(word_shape=True), one_update(word_shape=False)
    name, word = "We met Ωμέγα", "We met ωμέγα"  # with a capital in both, so that neither is recased
    assert scores(shaped, name) != pytest.approx(scores(shaped, word), rel=1e-3)
    assert scores(plain, name) == pytest.approx(scores(plain, word), rel=1e-5)


def test_the_hidden_layer_has_the_size_asked_for(one_update):
    without, hidden = one_update(hidden_size=0), one_update(hidden_size=37)
    assert any(37 in array.shape for array in head(hidden).values())
    assert head_size(without) < head_size(hidden)
