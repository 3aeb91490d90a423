"""What a tagger loses when it gets text as a person would type it, here and in the Hugging Face pipeline.

python -m benchmarks.raw_text CONLL_FILE [--model NAME]
"""

import argparse
from collections.abc import Iterator
from typing import Any

from transformers import pipeline

import spansieve
from benchmarks.typed import typed_sentences
from spansieve import Document, Entity
from spansieve.evaluation import score


def make_pipeline(model: str) -> Any:
    """The pipeline, remembering each batch's logits: the aggregations differ only in what they do with them."""
    tag = pipeline("token-classification", model)
    forward, seen = tag.model.forward, {}

    def remembering(**inputs: Any) -> Any:
        key = str(inputs["input_ids"].tolist())
        if key not in seen:
            seen[key] = forward(**inputs)
        return seen[key]

    tag.model.forward = remembering
    return tag


def pipeline_documents(tag: Any, gold: list[Document], aggregation: str) -> Iterator[Document]:
    results = tag([document.text for document in gold], batch_size=16, aggregation_strategy=aggregation)
    for document, found in zip(gold, results, strict=True):
        spans = [(each["start"], each["end"], each["entity_group"]) for each in found]
        yield Document(document.text, [Entity(a, b, document.text[a:b], label) for a, b, label in spans])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--model", default="dslim/bert-base-NER")
    arguments = parser.parse_args()
    typed = sorted(typed_sentences(arguments.corpus), key=lambda document: len(document.text))
    model = spansieve.load(arguments.model)
    print("| System | Input | F1 |\n|---|---|---|")
    print(f"| spansieve | the corpus's words | {100 * model.evaluate(arguments.corpus).f1:.2f} |", flush=True)
    print(f"| spansieve | typed text | {100 * model.evaluate(typed).f1:.2f} |", flush=True)
    tag = make_pipeline(arguments.model)
    for aggregation in ("simple", "first", "average", "max"):
        result = score(typed, pipeline_documents(tag, typed, aggregation))
        print(f"| pipeline, `{aggregation}` | typed text | {100 * result.f1:.2f} |", flush=True)


if __name__ == "__main__":
    main()
