"""Structured layers for your own torch network. Importing them does not import transformers."""

from spansieve.nn.layers.chain import LinearChainCRF
from spansieve.nn.layers.filtered import FilteredSemiCRF
from spansieve.nn.layers.functional import semi_markov_log_partition
from spansieve.nn.layers.semi_markov import SemiMarkovCRF

__all__ = ["FilteredSemiCRF", "LinearChainCRF", "SemiMarkovCRF", "semi_markov_log_partition"]
