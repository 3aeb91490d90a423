"""Two ideas for inner entities, tried beside nested mode as it is. Neither is part of spansieve.

python -m benchmarks.inner_entities NESTED_DATA [--sigmoid] [--neighbours]

MiniLM-L6 learns from 1,000 sentences of the file for two epochs, and is scored on the rest.
"""

import argparse
import random
import tempfile
from contextlib import ExitStack
from unittest.mock import patch

import torch
from torch import Tensor, nn

import spansieve
from benchmarks.accuracy import nested_scores
from spansieve.models.heads import filtered
from spansieve.models.heads.span import SpanHead
from spansieve.models.targets import SpanTargets
from spansieve.options.training import FAST_ENCODER
from spansieve.text.excerpts import sentences_of

SENTENCES = 1000


def sigmoid_loss(scores: Tensor, targets: SpanTargets, null_weight: float) -> Tensor:
    """Each label's odds against null, judged by themselves."""
    is_gold = targets.allowed[..., 1:] & (targets.gold > 0)[..., None]
    weights = torch.where(is_gold, 1.0, null_weight * ~targets.allowed[..., 1:])
    odds = scores[..., 1:] - scores[..., :1]
    return nn.functional.binary_cross_entropy_with_logits(odds, is_gold.float(), weights, reduction="sum")


class SeeingNeighbours(nn.Module):
    """A 3 × 3 convolution over the grid of starts and widths, added to the spans' hidden vectors."""

    def __init__(self, spans: nn.Module, size: int) -> None:
        super().__init__()
        self.spans, self.around = spans, nn.Conv2d(size, size, 3, padding=1)

    def forward(self, words: Tensor) -> Tensor:
        hidden = self.spans(words)
        return hidden + self.around(hidden.relu().permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--sigmoid", action="store_true", help="a sigmoid for each label, in place of the softmax")
    parser.add_argument("--neighbours", action="store_true", help="scores that see the neighbouring spans")
    arguments, build = parser.parse_args(), SpanHead.__init__

    def build_with_neighbours(head: SpanHead, *given: object, **named: object) -> None:
        build(head, *given, **named)
        head.spans = SeeingNeighbours(head.spans, head.spec.hidden_size)

    sentences = sentences_of(list(spansieve.read(arguments.data)))
    random.Random(0).shuffle(sentences)
    with ExitStack() as stack:
        if arguments.sigmoid:
            stack.enter_context(patch.object(filtered, "local_loss", sigmoid_loss))
        if arguments.neighbours:
            stack.enter_context(patch.object(SpanHead, "__init__", build_with_neighbours))
        options = {"encoder": FAST_ENCODER, "nested": True, "epochs": 2, "holdout": 0, "quiet": True}
        model = spansieve.train(
            sentences[:SENTENCES], out=stack.enter_context(tempfile.TemporaryDirectory()), **options
        )
        print(nested_scores(model, sentences[SENTENCES:]))


if __name__ == "__main__":
    main()
