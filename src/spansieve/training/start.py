"""The last checks before a run. They come before torch is imported, so that a mistake is reported at once."""

import logging
import os
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from spansieve.core.errors import InputError
from spansieve.options.settings import Settings
from spansieve.storage.hub import Source
from spansieve.text.splitter import Splitter
from spansieve.training.corpus import Corpus
from spansieve.training.job import Request

if TYPE_CHECKING:
    from torch import Tensor

    from spansieve.models.hardware import Hardware
    from spansieve.text.windows import Passage

logger = logging.getLogger(__name__)


@dataclass
class Shared:
    """Work that the runs of a study need not repeat."""

    splitters: dict[Any, Splitter] = field(default_factory=dict)
    _encoder: Any = None
    _vectors: "dict[Passage, Tensor]" = field(default_factory=dict)

    def vectors_of(self, settings: Settings, hardware: "Hardware") -> "dict[Passage, Tensor]":
        """A frozen encoder's word vectors. Only the latest encoder's are kept."""
        if (encoder := (settings.encoder, settings.init, hardware)) != self._encoder:
            self._encoder, self._vectors = encoder, {}
        return self._vectors


def process_count() -> int:
    """How many processes torchrun started."""
    return int(os.environ.get("WORLD_SIZE", "1"))


def check_alone(work: str) -> None:
    if process_count() > 1:
        raise InputError(f"{work} runs in one process, and several would write over each other. Start just one.")


def start(request: Request, corpus: Corpus, shared: Shared) -> None:
    out = request.folder.path
    record = {"settings": asdict(request.settings), "data": corpus.fingerprint()}
    earlier = request.folder.record() if request.training.resume else None
    if earlier is not None and earlier["data"] not in (None, record["data"]):
        raise InputError(f"The run in {out} was started on other data. Give the same files, or choose another --out.")
    if nothing_to_resume(request):
        return
    check_encoder(request)
    from spansieve.training.run import run

    run(request, corpus, record, shared)


def nothing_to_resume(request: Request) -> bool:
    if is_finished := request.training.resume and request.folder.is_finished():
        logger.warning(f"The run in {request.folder.path} has already finished, so there is nothing to resume.")
    return is_finished


def check_encoder(request: Request) -> None:
    encoder = request.settings.encoder
    if request.init is None and Source(encoder, role="encoder").find("config.json") is None:
        raise InputError(f"The encoder {encoder} has no config.json. If it is a spansieve model, give it as --init.")
