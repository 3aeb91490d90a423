"""What a cnn's early sieve costs: the gold that it never scores, and recall and F1 beside scoring every span.

python -m benchmarks.early_sieve MODEL DEV
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import spansieve
from spansieve.evaluation.pairs import position
from spansieve.inference.constraints import Query

_ANY_CHANCE = 1e-30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("dev")
    arguments = parser.parse_args()
    gold, sieved = list(spansieve.read(arguments.dev)), spansieve.load(arguments.model)
    predictions = sieved._model.pipeline().run(map(Query, gold), _ANY_CHANCE)
    lost = sum(
        len(set(map(position, each.document.entities)) - {position(span) for span, _ in each.likely})
        for each in predictions
    )
    print(f"never scored: {lost / sum(len(each.entities) for each in gold):.2%} of gold")
    with tempfile.TemporaryDirectory() as work:
        stored = Path(shutil.copytree(arguments.model, Path(work, "model")), "spansieve.json")
        config = json.loads(stored.read_text())
        config["spec"]["sieve"] = 0
        stored.write_text(json.dumps(config))
        for name, model in {"sieved": sieved, "every span": spansieve.load(stored.parent)}.items():
            scores = model.evaluate(gold)
            print(f"{name}: recall {100 * scores.recall:.2f}, F1 {100 * scores.f1:.2f}")


if __name__ == "__main__":
    main()
