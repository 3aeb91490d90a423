"""One system's measurements, in a process of its own. It imports only that system, so it runs in any environment.

python systems.py SYSTEM MODEL TEXTS.json RESULT.json [once]

With `once`, no text is tagged a second time, and only CPU time is taken.
"""

import json
import re
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

Tag = Callable[[list[str]], list[list[tuple[int, int, str]]]]

ALONE = 40  # texts that are also tagged one at a time
SPACY_BATCHES = (4, 16, 64, 1000)  # documents
UNCOUNTED: list[float] = []  # seconds
WARM_UP = "Ada Lovelace moved from London to Oslo. Ada Lovelace stayed."


def ours(model: str, threads: int | None = None, **options: int) -> Tag:
    import spansieve

    loaded = spansieve.load(model, threads=threads)
    return lambda texts: [[(e.start, e.end, e.label) for e in found] for found in loaded.predict(texts, **options)]


def ours_with_a_free_network(model: str) -> Tag:
    """The real path around the network, whose time is taken off the clock."""
    from spansieve.inference.onnx_backend import OnnxBackend

    def run(*arguments: object, **named: object) -> object:
        began, scores = time.process_time(), real(*arguments, **named)
        UNCOUNTED.append(time.process_time() - began)
        return scores

    real, OnnxBackend._run = OnnxBackend._run, run
    return ours(model, threads=1)


def spacy_ner(model: str, batch_size: int) -> Tag:
    import spacy

    unused = ["tagger", "parser", "senter", "attribute_ruler", "lemmatizer"]
    nlp = spacy.load(model, exclude=[*unused, "tok2vec"] if model.startswith("en_core") else [])  # NER has its own
    return lambda texts: [
        [(e.start_char, e.end_char, e.label_) for e in doc.ents] for doc in nlp.pipe(texts, batch_size=batch_size)
    ]


def pipeline(model: str, batch_size: int, presorted: bool) -> Tag:
    import transformers

    loaded = transformers.pipeline("token-classification", model, aggregation_strategy="first", device="cpu")

    def tag_lines(texts: list[str]) -> list[list[tuple[int, int, str]]]:
        """It would cut a long document short."""
        lines = [(number, line) for number, text in enumerate(texts) for line in re.finditer(".+", text)]
        found: list[list[tuple[int, int, str]]] = [[] for _ in texts]
        for (number, line), entities in zip(lines, tag([line[0] for _, line in lines]), strict=True):
            found[number] += [(start + line.start(), end + line.start(), label) for start, end, label in entities]
        return found

    def tag(texts: list[str]) -> list[list[tuple[int, int, str]]]:
        order = list(range(len(texts)))
        if presorted:
            order.sort(key=[len(pieces) for pieces in loaded.tokenizer(texts).input_ids].__getitem__)
        results = dict(zip(order, loaded([texts[index] for index in order], batch_size=batch_size), strict=True))
        return [[(e["start"], e["end"], e["entity_group"]) for e in results[index]] for index in range(len(texts))]

    return tag_lines


def span_marker(encoder: str) -> Tag:
    """With its default settings and an untrained classifier, which does the same arithmetic as a trained one."""
    from span_marker import SpanMarkerModel

    loaded = SpanMarkerModel.from_pretrained(encoder, labels=["O", "LOC", "MISC", "ORG", "PER"]).eval()
    loaded.classifier.bias.data[0] = 100  # or it would spend time on random entities
    # It would take a list of texts without spaces for the words of one sentence.
    return lambda texts: [[] for _ in loaded.predict([f"{text} " for text in texts], batch_size=8)]


SYSTEMS: dict[str, Callable[[str], Tag]] = {
    "spansieve": ours,
    "spansieve-alone": partial(ours, look_ahead=1),
    "spansieve-one-thread": partial(ours, threads=1),
    "spansieve-free-network": ours_with_a_free_network,
    **{f"spacy-{size}": partial(spacy_ner, batch_size=size) for size in SPACY_BATCHES},
    "pipeline": partial(pipeline, batch_size=8, presorted=False),
    "pipeline-sorted": partial(pipeline, batch_size=16, presorted=True),
    "span-marker": span_marker,
}


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def main(system: str, model: str, source: str, target: str, once: str = "") -> None:
    texts = json.loads(Path(source).read_text())
    tag = SYSTEMS[system](model)
    if once:
        tag([WARM_UP])
        UNCOUNTED.clear()
        began, found = time.process_time(), tag(texts)
        Path(target).write_text(
            json.dumps({"cpu_seconds": time.process_time() - began - sum(UNCOUNTED), "entities": found})
        )
        return
    tag(texts[:1])
    answered_at = time.time()
    # One pass only: a second would find every word in spansieve's cache of pieces.
    entities = []
    total = seconds(lambda: entities.extend(tag(texts)))
    latency = median(seconds(partial(tag, [text])) for text in texts[:: max(1, len(texts) // ALONE)])
    result = {"answered_at": answered_at, "seconds": total, "latency": latency, "entities": entities}
    Path(target).write_text(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
