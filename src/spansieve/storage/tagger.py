"""Reading a Hugging Face token classifier as a `crf` model without learned transitions."""

import json
from dataclasses import dataclass
from typing import Any

from spansieve.core.errors import InputError, quote
from spansieve.core.tags import split_tag
from spansieve.core.tagset import TagSet
from spansieve.options.spec import ModelOptions, ModelSpec
from spansieve.storage.config import CONFIG, ModelConfig
from spansieve.storage.hub import Source
from spansieve.storage.integrity import refuse_pickles, reporting_damage
from spansieve.text.splitter import Splitter

# A tagger does not say how its training data was split. These rules were chosen on the CoNLL-2003 dev set.
SPLITTER = Splitter(hyphens=True, number_ranges=True, ampersands=True)
_WINDOW = 256


@dataclass(frozen=True)
class Tagger:
    source: Source
    labels: tuple[str, ...]
    tags: TagSet
    columns: list[int | None]  # for each of those tags, the checkpoint's output, if it has one

    def config(self, encoder_limit: int) -> ModelConfig:
        options = ModelOptions(model="crf", transitions=False, max_width=1, window=min(_WINDOW, encoder_limit))
        spec = ModelSpec.resolved(options, scheme=self.tags.scheme)
        return ModelConfig(labels=self.labels, spec=spec, splitter=SPLITTER, recipe={"encoder": self.source.name})


def read_tagger(source: Source) -> Tagger:
    name, path = source.name, source.find("config.json")
    if path is None:
        raise InputError(
            f"{name} has neither {CONFIG} nor config.json, so it is no model or a damaged one. "
            "If its training was interrupted, finish that with --resume."
        )
    with reporting_damage(path):
        names: dict[int, Any] = {int(n): tag for n, tag in json.loads(path.read_bytes()).get("id2label", {}).items()}
    if not any(source.find(weights) for weights in ("model.safetensors", "model.safetensors.index.json")):
        refuse_pickles(name, ["pytorch_model.bin"] if source.find("pytorch_model.bin") else [])
    column_of = {split_tag(str(tag)): column for column, tag in sorted(names.items())}
    known = [tag for tag in column_of if tag is not None]
    labels = tuple(dict.fromkeys(label for _, label in known if label))
    if ("O", "") not in known or not any(prefix in "BS" for prefix, _ in known):
        raise InputError(
            f"{name} is not an entity tagger with BIO or BIOES tags: its outputs are {quote(list(names.values()))}. "
            f"To train a model on top of it, use: spansieve train DATA --out DIR --encoder {name}"
        )
    tags = TagSet("BIOES" if any(prefix in "ES" for prefix, _ in known) else "BIO", len(labels))
    columns: list[int | None] = [column_of["O", ""]]
    for label in labels:
        # Without B, as for some labels of IOB1 data, an entity opens with I.
        column_of.setdefault(("B", label), column_of.get(("I", label)))  # type: ignore[arg-type]
        columns += [column_of.get((prefix, label)) for prefix in tags.prefixes]
    return Tagger(source, labels, tags, columns)
