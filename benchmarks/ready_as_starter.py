"""The encoder of `en` in the place of MiniLM-L6's starter: dev F1 after 100 sentences, as a probe and fine-tuned.

python -m benchmarks.ready_as_starter CORPORA
"""

import random
import sys
from pathlib import Path

from benchmarks.labelling import pools
from spansieve.evaluation import score
from spansieve.models.hardware import choose_hardware
from spansieve.models.loading import load_trained
from spansieve.options.training import FAST_ENCODER
from spansieve.storage.hub import READY
from spansieve.training.corpus import Corpus, labels_of
from spansieve.training.first_weights import FirstWeights
from spansieve.training.fitting import fit
from spansieve.training.job import make_job
from spansieve.training.planning import make_plan


def main(corpora: Path) -> None:
    print("| Corpus | Probe: starter | `en` | Fine-tuned: starter | `en` |\n|---|---|---|---|---|")
    for name, pool, dev in pools(corpora):
        train, scores = random.Random(0).sample(pool, 100), []
        for is_probe, encoder in ((p, e) for p in (True, False) for e in (FAST_ENCODER, f"shaped:{FAST_ENCODER}")):
            settings = {"encoder": encoder, "probe": is_probe, "evidence": "boundaries", "precision": "bfloat16"}
            job = make_job(settings | {"holdout": 0})
            if encoder == FAST_ENCODER:
                first = FirstWeights.load(job, labels_of(train), choose_hardware(job.hardware))
            else:
                model, network = load_trained(READY["en"], job.hardware)
                first = FirstWeights(network.encoder, model.tokenizer, network.hardware)
            plan = make_plan(job, Corpus(train, []), first)
            trained = fit(train, (), plan.config, plan.recipe, init=first)
            scores.append(100 * score(dev, trained.pipeline().annotate(dev)).f1)
        print(f"| {name} | {' | '.join(f'{each:.1f}' for each in scores)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
