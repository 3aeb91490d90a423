"""The spans that a threshold adds to a decoder's choice."""

import numpy as np
from numpy.typing import NDArray

from spansieve.inference.decoders.base import Decoded, Decoder, Spans
from spansieve.structures.filling import take_in_order


def with_additions(decoded: Decoded, decoder: Decoder, may_be_added: NDArray[np.bool_]) -> Spans:
    """The decoder's spans and then, best first, the likely ones that conflict with none before them.

    A decoder's span that the threshold will drop still keeps others out. If it did not, lowering the
    threshold could remove an entity. So does a span whose label is false in `may_be_added`.
    """
    chosen, likely = decoded
    if likely is None or not len(likely.cells):
        return chosen
    spans = Spans.joined([chosen, likely.only(np.argsort(-likely.marginals, kind="stable"))])
    words = spans.cells[:, 2].max()
    places = spans.cells[:, 1:3] + words * spans.cells[:, :1]  # the sentences end to end
    # A range has one label under every decoder: its first.
    firsts = np.sort(np.unique(places[:, 0] * (words + 1) + spans.cells[:, 2], return_index=True)[1])
    taken = firsts if decoder.may_cross else firsts[take_in_order(places[firsts], decoder.may_nest)]
    return spans.only(taken[(taken < len(chosen.cells)) | may_be_added[spans.cells[taken, 3]]])
