"""`spansieve.json`: what a model is, apart from its weights."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from spansieve.core.errors import InputError, quote
from spansieve.core.tagset import TagSet
from spansieve.evaluation.calibration import Calibration
from spansieve.options.spec import SPEC_CHOICES, ModelSpec
from spansieve.storage.integrity import newer, read_versioned, reporting_damage, versioned
from spansieve.storage.migrations import current_config
from spansieve.text.features import FEATURES
from spansieve.text.features.base import WordFeature
from spansieve.text.splitter import Splitter

CONFIG = "spansieve.json"


@dataclass(frozen=True, kw_only=True)
class ModelConfig:
    labels: tuple[str, ...]  # label n of the score arrays is labels[n - 1]; 0 is null
    spec: ModelSpec
    splitter: Splitter
    calibration: Calibration = field(default_factory=Calibration)
    unmasked: tuple[str, ...] = ()  # the labels that `redact` leaves, unless it is asked for them
    # Prediction reads neither of these, so they stay as they were stored, whatever keys they have.
    recipe: Mapping[str, Any] = field(default_factory=dict)
    training: Mapping[str, Any] = field(default_factory=dict)  # facts about the run, for people and for --resume

    @property
    def tags(self) -> TagSet:
        return TagSet(self.spec.scheme, len(self.labels))

    @cached_property
    def features(self) -> dict[str, WordFeature]:
        return {name: FEATURES[name](**state) for name, state in self.spec.word_features.items()}

    @property
    def settings(self) -> dict[str, Any]:
        """The flags that it was trained with, with nothing left open."""
        return {**self.recipe, **asdict(self.spec.options())}


@dataclass(frozen=True)
class Binding:
    """Ties a configuration to the files that it was written with."""

    checksums: Mapping[str, int] | None  # None for a format that has none

    def check(self, path: Path, checksum: int) -> None:
        if self.checksums is not None and self.checksums.get(path.name) != checksum:
            raise InputError(
                f"{path} is damaged, or belongs to another model than {path.with_name(CONFIG)}. "
                "Restore the whole folder from one copy."
            )


def write_config(folder: Path, config: ModelConfig, checksums: Mapping[str, int]) -> None:
    binding = {"labels": _label_checksums(config.labels), "files": checksums}
    (folder / CONFIG).write_text(versioned({**asdict(config), "binding": binding}), encoding="utf-8")


def read_config(folder: Path) -> ModelConfig:
    return read_bound_config(folder)[0]


def read_bound_config(folder: Path) -> tuple[ModelConfig, Binding]:
    path = folder / CONFIG
    stored = read_versioned(path)
    with reporting_damage(path):
        stored = current_config(stored)
        unknown = _unknown(stored["spec"], stored["splitter"])
    if unknown:
        raise newer(path, f"{unknown[0]}, which this spansieve does not know")
    with reporting_damage(path):
        config, binding = _config(stored), stored["binding"]
        if binding is None:
            return config, Binding(None)
        trained, checksums = list(binding["labels"]), dict(binding["files"])
    _check_labels(path, config.labels, trained)
    return config, Binding(checksums)


def _config(stored: Mapping[str, Any]) -> ModelConfig:
    spec = ModelSpec(**stored["spec"])
    if None in asdict(spec.options()).values():  # the options check each value
        raise ValueError("its spec leaves a value open")
    if not isinstance(stored["labels"], list) or not all(
        label and isinstance(label, str) for label in stored["labels"]
    ):
        raise ValueError("its labels are not a list of names")
    return ModelConfig(
        labels=tuple(stored["labels"]),
        spec=spec,
        splitter=splitter_of(stored["splitter"]),
        calibration=Calibration(float(stored["calibration"]["slope"]), float(stored["calibration"]["shift"])),
        unmasked=tuple(stored.get("unmasked") or ()),
        recipe=stored.get("recipe") or {},
        training=stored.get("training") or {},
    )


def splitter_of(stored: Mapping[str, Any]) -> Splitter:
    rules: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in stored.items()}
    return Splitter(**rules)


def _unknown(spec: Mapping[str, Any], splitter: Mapping[str, Any]) -> list[str]:
    """What would change the model's answers in a way that this release cannot follow."""
    rules = [rule.name for rule in fields(Splitter)]
    return [
        *(f"the key {quote(name)} in its spec" for name in spec if name not in ModelSpec.names()),
        *(
            f"the {key} {quote(spec[key])}"
            for key, known in SPEC_CHOICES.items()
            if key in spec and spec[key] not in known
        ),
        *(f"the word feature {quote(name)}" for name in spec.get("word_features", ()) if name not in FEATURES),
        *(f"the splitting rule {quote(name)}" for name in splitter if name not in rules),
    ]


def _label_checksums(labels: Sequence[str]) -> list[int]:
    """Numbers, so that renaming a label throughout the file leaves the record of their order alone."""
    return [zlib.crc32(ascii(label).encode()) for label in labels]


def _check_labels(path: Path, labels: Sequence[str], trained: list[int]) -> None:
    """A label may take a new name, or another's to merge the two. One that has moved would get another's entities."""
    remedy = "Labels can be renamed there, but must keep their number and order."
    if len(labels) != len(trained):
        raise InputError(f"{path} is damaged: it has {len(labels)} labels, and the model {len(trained)}. {remedy}")
    now = _label_checksums(labels)
    for place, checksum in enumerate(trained):
        if checksum in now and now[place] != checksum:
            found = now.index(checksum)
            raise InputError(
                f"{path}: the labels were reordered. {quote(labels[found])} is number {found + 1}, "
                f"and was trained as number {place + 1}. {remedy}"
            )
