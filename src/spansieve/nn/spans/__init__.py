"""The table of span representations."""

from spansieve.nn.spans.base import SpanRepresentation
from spansieve.nn.spans.conv import Conv
from spansieve.nn.spans.conv_shared import ConvShared
from spansieve.nn.spans.endpoints import Endpoints
from spansieve.nn.spans.first_token import FirstToken
from spansieve.nn.spans.max_pool import MaxPool

REPRESENTATIONS: dict[str, type[SpanRepresentation]] = {
    "endpoints": Endpoints,
    "max-pool": MaxPool,
    "conv": Conv,
    "conv-shared": ConvShared,
    "first-token": FirstToken,
}
