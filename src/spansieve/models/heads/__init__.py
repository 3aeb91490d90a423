"""The table of heads: what turns word vectors into each model's scores and loss."""

from spansieve.models.heads.base import Head
from spansieve.models.heads.chain import ChainHead
from spansieve.models.heads.filtered import FilteredHead
from spansieve.models.heads.local import LocalHead
from spansieve.models.heads.semi_markov import SemiMarkovHead

HEADS: dict[str, type[Head]] = {
    "filtered-semi-crf": FilteredHead,
    "semi-crf": SemiMarkovHead,
    "local": LocalHead,
    "crf": ChainHead,
}
