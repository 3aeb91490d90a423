"""The table of span representations."""

from spansieve.models.spans.base import SpanRepresentation
from spansieve.models.spans.conv import Conv
from spansieve.models.spans.conv_shared import ConvShared
from spansieve.models.spans.endpoints import Endpoints
from spansieve.models.spans.first_token import FirstToken
from spansieve.models.spans.max_pool import MaxPool

REPRESENTATIONS: dict[str, type[SpanRepresentation]] = {
    "endpoints": Endpoints,
    "max-pool": MaxPool,
    "conv": Conv,
    "conv-shared": ConvShared,
    "first-token": FirstToken,
}
