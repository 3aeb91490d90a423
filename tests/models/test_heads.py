"""The heads' arithmetic, against direct formulas."""

from itertools import product

import numpy as np
import pytest
import torch

from spansieve.inference.decoders import make_decoder
from spansieve.models.heads import head_class
from spansieve.models.heads.evidence import BoundaryEvidence, WordEvidence
from spansieve.models.spans import representation_class
from spansieve.models.spans.representations import WIDTH_SIZE
from spansieve.models.targets import Annotation
from spansieve.options.models import MODELS, SPANS
from spansieve.options.spec import ModelOptions, ModelSpec
from spansieve.options.training import Recipe
from spansieve.storage.config import ModelConfig
from spansieve.text.splitter import Splitter

D, K, C, N = 6, 3, 3, 5


def make_head(**settings):
    torch.manual_seed(0)
    config = ModelConfig(
        labels=("A", "B"), spec=ModelSpec.resolved(ModelOptions(max_width=K, **settings)), splitter=Splitter()
    )
    head = head_class(config.spec.model)(D, config).double()
    for parameter in head.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    return head, config


def annotation(gold, length=N, unknown=()):
    mask = np.zeros((length, C), bool)
    for word, label in unknown:
        mask[word, label] = True
    return Annotation(gold, mask)


def loss(head, words, *annotations, **recipe):
    return head.loss(
        head(words), annotations, torch.tensor([len(each.unknown) for each in annotations]), Recipe(**recipe)
    )


@pytest.mark.parametrize(
    ("span", "count"),
    [
        ("endpoints", (2 * D + WIDTH_SIZE) * C + K * WIDTH_SIZE),
        ("max-pool", D * C),
        ("conv", D * D * K * (K + 1) // 2 + D * C),
        ("conv-shared", D * D * K + D * C),
        ("first-token", D * D * K + D * C),
    ],
)
def test_parameter_counts_are_the_papers(span, count):
    head, _ = make_head(model="local", span=span, hidden_size=0, word_evidence=False)
    assert sum(parameter.numel() for parameter in head.parameters()) == count + C  # and the bias


@pytest.mark.parametrize("span", SPANS)
def test_representations_follow_their_definitions(span):
    layer, words = representation_class(span)(D, K, C, rectify=True), torch.randn(N, D)
    definition = {
        "endpoints": lambda h: torch.cat([h[0], h[-1], layer.widths.weight[len(h) - 1]]),
        "max-pool": lambda h: h.max(0).values,
        "conv": lambda h: layer.kernels[len(h) - 1](h.flatten()),
        "conv-shared": lambda h: sum(layer.matrices[tap](word) for tap, word in enumerate(h)),
        "first-token": lambda h: layer.matrices[len(h) - 1](h[0]),
    }[span]
    scores = layer(words[None])[0]
    for start, width in product(range(N), range(1, K + 1)):
        if start + width <= N:
            expected = layer.output(definition(words[start : start + width]).relu())
            torch.testing.assert_close(scores[start, width - 1], expected)


def test_word_evidence_sums_the_tags_along_each_span():
    tags, spans = WordEvidence(D, C - 1, K, nested=False)(torch.randn(1, N, D))
    for start, prefixes, label in product(range(N - K + 1), ["S", "BE", "BIE"], range(1, C)):
        path = [1 + 4 * (label - 1) + "BIES".index(prefix) for prefix in prefixes]
        expected = sum(tags[0, start + offset, 0, tag] for offset, tag in enumerate(path))
        torch.testing.assert_close(spans[0, start, len(prefixes) - 1, label], expected)
    torch.testing.assert_close(spans[0, : N - K + 1].logsumexp(-1), torch.zeros(N - K + 1, K))


@pytest.mark.parametrize("model", MODELS)
def test_a_batch_costs_what_its_rows_cost_alone(model):
    head, words = make_head(model=model)[0], torch.randn(3, N, D, dtype=torch.float64)
    rows = [annotation([(0, 2, 1), (2, 3, 2)]), annotation([], 3), annotation([(0, 1, 2)], 2, [(1, 1)])]
    alone = [loss(head, words[row : row + 1, : len(each.unknown)], each).item() for row, each in enumerate(rows)]
    assert all(0 < value < 1e3 for value in alone)
    assert loss(head, words, *rows).item() == pytest.approx(sum(alone))


@pytest.mark.parametrize("model", MODELS)
def test_gradients_match_finite_differences(model):
    head, words = make_head(model=model)[0], torch.randn(2, N, D, dtype=torch.float64, requires_grad=True)
    rows = annotation([(0, 2, 1), (3, 4, 2)]), annotation([(1, 2, 1)], 4, [(3, 2)])
    assert torch.autograd.gradcheck(lambda each: loss(head, each, *rows), words, atol=1e-4)


@pytest.mark.parametrize("model", MODELS)
def test_enormous_scores_give_a_finite_loss_and_gradient(model):
    words = (torch.randn(2, N, D).sign() * 60_000).half().float().requires_grad_()
    value = loss(make_head(model=model)[0].float(), words, annotation([(0, 2, 1)]), annotation([], 2))
    value.backward()
    assert value.isfinite() and words.grad.isfinite().all()


@pytest.mark.parametrize("model", MODELS)
def test_nothing_is_learnt_where_nothing_is_known(model):
    everything = annotation([], unknown=product(range(N), range(1, C)))
    assert loss(make_head(model=model)[0], torch.randn(1, N, D).double(), everything).item() == pytest.approx(0)


@pytest.mark.parametrize("model", ["crf", "semi-crf"])
def test_incomplete_labels_sum_over_the_labellings_they_allow(model):
    head, words = make_head(model=model, word_evidence=False)[0], torch.randn(1, N, D).double()
    completions = [[], [(2, 3, 1)], [(3, 4, 1)], [(2, 4, 1)], [(2, 3, 1), (3, 4, 1)]]
    expected = sum((-loss(head, words, annotation([(0, 2, 1), *more]))).exp() for more in completions)
    torch.testing.assert_close((-loss(head, words, annotation([(0, 2, 1)], unknown=[(2, 1), (3, 1)]))).exp(), expected)


@pytest.mark.parametrize("model", ["crf", "semi-crf"])
def test_training_and_decoding_score_readings_alike(model):
    (head, config), words = make_head(model=model, word_evidence=False), torch.randn(1, N, D).double()
    decoder = make_decoder(config, head.transitions.detach().numpy())
    paths = decoder.paths({name: head(words)[name].detach().numpy() for name in head.decoded}, 5)
    losses = [loss(head, words, annotation(path.spans.tolist())).item() for path in paths]
    assert [losses[0] - each for each in losses] == pytest.approx([path.log_odds for path in paths])


def test_null_spans_are_weighted():
    words = torch.randn(1, N, D).double()
    head, _ = make_head(model="local", word_evidence=False)
    logs = head(words)["local"][0].log_softmax(-1)
    nulls = sum(logs[i, k, 0] for i, k in product(range(N), range(K)) if i + k < N and (i, k) != (1, 1))
    assert loss(head, words, annotation([(1, 3, 2)]), null_weight=0.25).item() == pytest.approx(
        -(logs[1, 1, 2] + nulls / 4).item()
    )


def test_boundary_evidence_adds_shared_tags_and_the_type_of_the_mean_vector():
    layer, words = BoundaryEvidence(D, C - 1, K, nested=False), torch.randn(1, N, D)
    tags, spans = layer(words)
    for start, prefixes in product(range(N - K + 1), ["S", "BE", "BIE"]):
        boundary = sum(tags[0, start + offset, 0, "OBIES".index(prefix)] for offset, prefix in enumerate(prefixes))
        types = layer.types(words[0, start : start + len(prefixes)].mean(0)).log_softmax(-1)
        torch.testing.assert_close(spans[0, start, len(prefixes) - 1, 1:], boundary + types)
    torch.testing.assert_close(spans[0, : N - K + 1].logsumexp(-1), torch.zeros(N - K + 1, K))
