import pytest
import torch
from torch.nn.functional import normalize

from spansieve.models.type_vectors import fit_types, plain_words

TYPES, SIZE = 12, 48


def mentions(centres, each):
    """Mentions around their type's centre, with one direction of much noise that says nothing of the type."""
    types = torch.arange(TYPES).repeat(each)
    vectors = centres[types] + 0.3 * torch.randn(len(types), SIZE) + 5
    vectors[:, 0] += 4 * torch.randn(len(types))
    return vectors, types


def accuracy(centres, train, names):
    weight, bias = fit_types(*train, torch.randperm(len(train[1])), names)
    vectors, types = mentions(centres, 100)
    return ((vectors @ weight.T + bias).argmax(1) == types).float().mean().item()


@pytest.mark.parametrize("seed", range(3))
def test_types_start_at_their_mentions_and_names_count_as_far_as_they_help(seed):
    torch.manual_seed(seed)
    centres = normalize(torch.randn(TYPES, SIZE) * (torch.arange(SIZE) > 0))
    train = mentions(centres, 5)
    nameless, telling, meaningless = (
        accuracy(centres, train, names) for names in (0 * centres, centres, normalize(torch.randn(TYPES, SIZE)))
    )
    assert nameless > 0.5 and telling > nameless + 0.1 and meaningless > nameless - 0.05


@pytest.mark.parametrize("types", [[0], [0, 0], [0, 1], [2, 2, 2]])
def test_hardly_any_mentions_give_finite_weights(types):
    weights = fit_types(torch.ones(len(types), 4), torch.tensor(types), torch.arange(len(types)), torch.zeros(3, 4))
    assert all(each.isfinite().all() for each in weights)


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("OtherPER", "other per"),
        ("music_item", "music item"),
        ("ORGName-2", "org name 2"),
        ("人名", "人名"),
        ("+", "+"),
    ],
)
def test_a_name_is_read_as_plain_words(label, words):
    assert plain_words(label) == words.split()
