"""Model cards."""

from collections.abc import Mapping, Sequence
from typing import Any

from spansieve.core.escaping import for_markdown, markdown_table
from spansieve.evaluation import Evaluation
from spansieve.storage.config import ModelConfig


def model_card(config: ModelConfig, dev: Evaluation) -> str:
    spec, facts = config.spec, config.training
    encoder = for_markdown(config.recipe["encoder"])
    rows = [*((for_markdown(label), scores) for label, scores in dev.labels.items()), ("**All**", dev.micro)]
    results = [[name, *(f"{100 * each:.1f}" for each in (row.precision, row.recall, row.f1))] for name, row in rows]
    values = [[f"`{name}`", for_markdown(str(value))] for name, value in config.settings.items()]
    return f"""---
library_name: spansieve
pipeline_tag: token-classification
tags: [named-entity-recognition, {spec.model}]
---

# A spansieve entity recogniser

A `{spec.model}` model on {encoder}. It finds: {", ".join(map(for_markdown, config.labels))}.

```python
import spansieve

model = spansieve.load("this-folder")
model.predict("Your text.")
```

## Results

It was trained on {facts["sentences"]:,} sentences with {facts["entities"]:,} entities. These exact-match scores
are from epoch {facts["epoch"]}, on the dev set that chose that epoch, so expect somewhat lower ones on new text.
The entities' scores are calibrated on the same set, and hold for text like it.
{for_markdown(dev_caveat(facts))}{_distillation_note(facts)}

{markdown_table(["Label", "Precision", "Recall", "F1"], results)}

## Settings

{markdown_table(["Setting", "Value"], values)}
"""


def dev_caveat(facts: Mapping[str, Any]) -> str:
    """What must be said beside a dev score that is not against gold labels. Empty if it is."""
    if facts.get("dev_is_teacher_labelled"):
        return "The dev set is model-labelled, so this is agreement with the teacher, not accuracy."
    if labels := facts.get("dev_model_labelled"):
        return (
            f"The dev set's {', '.join(labels)} are model-labelled, "
            "so for those this is agreement with the old model, not accuracy."
        )
    return ""


def _distillation_note(facts: Mapping[str, Any]) -> str:
    if "teacher" not in facts:
        return ""
    count, teacher = facts["teacher_labelled_sentences"], for_markdown(facts["teacher"])
    return f"\n\nIt was distilled: {count:,} sentences were model-labelled by {teacher}."


def export_card(labels: Sequence[str], int8: bool, report: str) -> str:
    return f"""---
library_name: spansieve
pipeline_tag: token-classification
tags: [named-entity-recognition, onnx]
---

# An exported spansieve entity recogniser

It finds: {", ".join(map(for_markdown, labels))}. Its encoder runs in {"int8" if int8 else "float32"}. {report}

It needs neither torch nor transformers. Install `requirements.txt`, and then spansieve with `pip install --no-deps`.

```python
import spansieve

model = spansieve.load("this-folder")
model.predict("Your text.")
```
"""
