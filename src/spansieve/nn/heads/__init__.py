"""The table of heads: what turns word vectors into each model's scores and loss."""

from spansieve.nn.heads.base import Head
from spansieve.nn.heads.chain import ChainHead
from spansieve.nn.heads.filtered import FilteredHead
from spansieve.nn.heads.local import LocalHead
from spansieve.nn.heads.semi_markov import SemiMarkovHead

HEADS: dict[str, type[Head]] = {
    "filtered-semi-crf": FilteredHead,
    "semi-crf": SemiMarkovHead,
    "local": LocalHead,
    "crf": ChainHead,
}
