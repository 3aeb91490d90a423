"""What a model is, apart from its weights."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from spansieve.core.tagset import TagSet
from spansieve.evaluation.calibration import Calibration
from spansieve.options.settings import Settings
from spansieve.text.splitter import Splitter


@dataclass(frozen=True, kw_only=True)
class ModelConfig:
    labels: tuple[str, ...]  # label n of the score arrays is labels[n - 1]; 0 is null
    settings: Settings
    splitter: Splitter
    calibration: Calibration = field(default_factory=Calibration)
    scheme: str = "BIO"  # of the tags that the crf model scores
    training: Mapping[str, Any] = field(default_factory=dict)  # facts about the run, for people and for --resume

    @property
    def max_width(self) -> int:
        assert self.settings.max_width is not None
        return self.settings.max_width

    @property
    def window(self) -> int:
        assert self.settings.window is not None
        return self.settings.window

    @property
    def tags(self) -> TagSet:
        return TagSet(self.scheme, len(self.labels))
