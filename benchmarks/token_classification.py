"""The baseline: `AutoModelForTokenClassification`, fine-tuned the usual way, on a study's plan.

python -m benchmarks.token_classification PLAN.toml --out DIR [--data DIR] [--precision P] [--rate-factor F]

It shares with spansieve the plan's data, epochs, batch size and rates, the rate schedule, the order of batches, the
choice of the best epoch on dev, and the scorer. Each word's first piece gets a BIO tag; prediction is the argmax, and
an I- that continues nothing opens an entity, as in conlleval. Where the plan gives no encoder_lr, the rate is F times
spansieve's default for that encoder.
"""

import argparse
import copy
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
import transformers

from spansieve import Document, Entity
from spansieve.evaluation import Evaluation, score
from spansieve.models.encoders.transformer import default_rate
from spansieve.models.hardware import choose_hardware
from spansieve.options.prediction import HardwareOptions
from spansieve.options.settings import split_settings
from spansieve.options.training import Recipe
from spansieve.studies.plan import Run, read_plan
from spansieve.studies.results import Result
from spansieve.studies.running import run_study
from spansieve.text.excerpts import sentences_of
from spansieve.training.corpus import labels_of
from spansieve.training.optimiser import rate_factor
from spansieve.training.sampler import epoch_batches

IGNORED = -100


@dataclass
class Sentence:
    document: Document
    pieces: list[int]
    firsts: dict[int, int]  # the place of each word's first piece


class Tagger:
    def __init__(self, recipe: Recipe, labels: Sequence[str], running: HardwareOptions) -> None:
        self.hardware = choose_hardware(running)
        self.tags = ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(recipe.encoder, add_prefix_space=True)
        self.model = transformers.AutoModelForTokenClassification.from_pretrained(
            recipe.encoder, num_labels=len(self.tags), dtype=torch.float32
        ).to(self.hardware.device)

    def encode(self, documents: Sequence[Document]) -> list[Sentence]:
        sentences = []
        for document in sentences_of(documents):
            words = [document.text[start:end] for start, end in document.words]
            encoding = self.tokenizer(words, is_split_into_words=True, truncation=True, max_length=512)
            firsts = {word: place for place, word in reversed(list(enumerate(encoding.word_ids()))) if word is not None}
            sentences.append(Sentence(document, encoding.input_ids, firsts))
        return sentences

    def loss(self, sentences: Sequence[Sentence]) -> torch.Tensor:
        logits = self._logits(sentences)
        targets = torch.full(logits.shape[:2], IGNORED)
        for row, sentence in enumerate(sentences):
            for word, place in sentence.firsts.items():
                start = sentence.document.words[word][0]
                inside = (e for e in sentence.document.entities if e.start <= start < e.end)
                tag = next((f"{'B' if e.start == start else 'I'}-{e.label}" for e in inside), "O")
                targets[row, place] = self.tags.index(tag)
        return torch.nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten().to(logits.device))

    @torch.inference_mode()
    def evaluate(self, sentences: Sequence[Sentence]) -> Evaluation:
        self.model.eval()
        sentences, predicted = sorted(sentences, key=lambda sentence: len(sentence.pieces)), []
        for first in range(0, len(sentences), 32):
            batch = sentences[first : first + 32]
            predicted += map(self._entities, batch, self._logits(batch).argmax(-1).tolist())
        return score([sentence.document for sentence in sentences], predicted)

    def _logits(self, sentences: Sequence[Sentence]) -> torch.Tensor:
        inputs = self.tokenizer.pad({"input_ids": [sentence.pieces for sentence in sentences]}, return_tensors="pt")
        with self.hardware.autocast():
            return self.model(**inputs.to(self.hardware.device)).logits.float()

    def _entities(self, sentence: Sentence, best: list[int]) -> Document:
        document, spans, open_label = sentence.document, [], ""
        for word, place in sorted(sentence.firsts.items()):
            (start, end), (prefix, _, label) = document.words[word], self.tags[best[place]].partition("-")
            if prefix == "I" and label == open_label:
                start = spans.pop()[0]
            spans += [(start, end, label)] if label else []
            open_label = label
        return replace(document, entities=[Entity(a, b, document.text[a:b], label) for a, b, label in spans])


@dataclass
class Baseline:
    running: HardwareOptions

    def measure(self, run: Run) -> Result:
        recipe, began = split_settings(run.settings)[1], time.monotonic()
        torch.manual_seed(recipe.seed)
        documents = run.dataset.corpus(run.size, recipe.seed).train
        tagger = Tagger(recipe, labels_of(documents), self.running)
        train, dev, test = (tagger.encode(split) for split in (documents, run.dataset.dev, run.dataset.test))
        adamw = torch.optim.AdamW(_parameter_groups(tagger.model, recipe), fused=True)
        total = recipe.epochs * math.ceil(len(train) / recipe.batch_size)
        schedule = torch.optim.lr_scheduler.LambdaLR(adamw, lambda update: rate_factor(update, total, recipe.warmup))
        history, best, best_weights = [], None, None
        for epoch in range(recipe.epochs):
            tagger.model.train()
            for batch in epoch_batches([len(each.pieces) for each in train], recipe.batch_size, recipe.seed, epoch):
                adamw.zero_grad()
                tagger.loss([train[index] for index in batch]).backward()
                torch.nn.utils.clip_grad_norm_(tagger.model.parameters(), recipe.clip)
                adamw.step()
                schedule.step()
            result = tagger.evaluate(dev)
            history.append({"epoch": epoch + 1, "dev_f1": result.f1, "seconds": round(time.monotonic() - began, 1)})
            if best is None or result.f1 >= best.f1:
                best, best_weights = result, copy.deepcopy(tagger.model.state_dict())
        tagger.model.load_state_dict(best_weights)
        scores = {"decoder": None, "dev": best.micro.to_dict()}
        if test:
            scores["test"] = tagger.evaluate(test).micro.to_dict()
        used = {**run.settings, "model": "token-classification"}
        return {"sentences": len(train), "used_settings": used, "history": history, "scores": [scores]}

    def tidy(self, run: Run) -> None:
        """The baseline keeps no files."""


def _parameter_groups(model: Any, recipe: Recipe) -> list[dict[str, Any]]:
    in_encoder = {id(tensor) for tensor in model.base_model.parameters()}
    return [
        {
            "params": [tensor],
            "lr": recipe.encoder_lr if id(tensor) in in_encoder else recipe.head_lr,
            "weight_decay": recipe.weight_decay if tensor.ndim > 1 else 0.0,
        }
        for tensor in model.parameters()
    ]


def _for_baseline(run: Run, rate_factor: float) -> Run:
    """Runs that differ only in spansieve's model become one."""
    config = transformers.AutoConfig.from_pretrained(split_settings(run.settings)[1].encoder)
    rate = round(rate_factor * default_rate(config.hidden_size, config.num_hidden_layers), 8)
    return replace(run, settings={"encoder_lr": rate} | {k: v for k, v in run.settings.items() if k != "model"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plan", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--precision")
    parser.add_argument("--rate-factor", type=float, default=1.0)
    arguments = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    planned = [_for_baseline(run, arguments.rate_factor) for run in read_plan(arguments.plan, arguments.data)]
    if not all("epochs" in run.settings for run in planned):
        parser.error("the baseline has no default for epochs, so the plan must give them")
    runs = list({run.name: run for run in planned}.values())
    run_study(runs, arguments.out, Baseline(HardwareOptions(precision=arguments.precision)))


if __name__ == "__main__":
    main()
