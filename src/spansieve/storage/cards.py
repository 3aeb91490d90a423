"""The model card."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from spansieve.core.escaping import for_markdown, markdown_table
from spansieve.evaluation import Evaluation
from spansieve.storage.config import ModelConfig


def model_card(config: ModelConfig, dev: Evaluation) -> str:
    settings, facts = config.settings, config.training
    rows = [*((for_markdown(label), scores) for label, scores in dev.labels.items()), ("**All**", dev.micro)]
    results = [[name, *(f"{100 * each:.1f}" for each in (row.precision, row.recall, row.f1))] for name, row in rows]
    values = [[f"`{name}`", for_markdown(str(value))] for name, value in asdict(settings).items()]
    return f"""---
library_name: spansieve
pipeline_tag: token-classification
tags: [named-entity-recognition, {settings.model}]
---

# A spansieve entity recogniser

A `{settings.model}` model on {for_markdown(settings.encoder)}. It finds: {", ".join(map(for_markdown, config.labels))}.

```python
import spansieve

model = spansieve.load("this-folder")
model.predict("Your text.")
```

## Results

It was trained on {facts["sentences"]:,} sentences with {facts["entities"]:,} entities. These exact-match scores
are from epoch {facts["epoch"]}, on the dev set that chose that epoch, so expect somewhat lower ones on new text.
The entities' scores are calibrated on the same set, and hold for text like it.{_teaching(facts)}

{markdown_table(["Label", "Precision", "Recall", "F1"], results)}

## Settings

{markdown_table(["Setting", "Value"], values)}
"""


def _teaching(facts: Mapping[str, Any]) -> str:
    if "teacher" not in facts:
        return ""
    count, teacher = facts["taught_sentences"], for_markdown(facts["teacher"])
    caveat = " The dev set is part of those, so the scores show agreement with the teacher." * facts["dev_is_taught"]
    return f"\n\nIt was distilled: {count:,} sentences were model-labelled by {teacher}.{caveat}"
