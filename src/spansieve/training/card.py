"""The model card."""

import html
import json
import re
from dataclasses import asdict

from spansieve.evaluation import Evaluation, Scores
from spansieve.inference.config import ModelConfig


def model_card(config: ModelConfig, dev: Evaluation) -> str:
    settings, facts = config.settings, config.training
    rows: list[tuple[str, Scores | Evaluation]] = [(_as_text(label), scores) for label, scores in dev.labels.items()]
    table = "\n".join(
        f"| {name} | {100 * scores.precision:.1f} | {100 * scores.recall:.1f} | {100 * scores.f1:.1f} |"
        for name, scores in [*rows, ("**All**", dev)]
    )
    settings_table = "\n".join(
        f"| `{name}` | {_as_text(value) if isinstance(value, str) else json.dumps(value)} |"
        for name, value in asdict(settings).items()
    )
    return f"""---
library_name: spansieve
pipeline_tag: token-classification
tags: [named-entity-recognition, {settings.model}]
---

# A spansieve entity recogniser

A `{settings.model}` model on {_as_text(settings.encoder)}. It finds: {", ".join(map(_as_text, config.labels))}.

```python
import spansieve

model = spansieve.load("this-folder")
model.predict("Your text.")
```

## Results

It was trained on {facts["sentences"]:,} sentences with {facts["entities"]:,} entities. These exact-match scores are
from epoch {facts["epoch"]}, on the dev set that chose that epoch, so expect somewhat lower ones on new text. The entities'
scores are calibrated on the same set, and hold for text like it.

| Label | Precision | Recall | F1 |
|---|---|---|---|
{table}

## Settings

| Setting | Value |
|---|---|
{settings_table}
"""


def _as_text(value: str) -> str:
    """Users' labels and names must not turn into Markdown or HTML."""
    return re.sub(r"([\\`*_\[\]|~])", r"\\\1", html.escape(" ".join(value.split()), quote=False))
