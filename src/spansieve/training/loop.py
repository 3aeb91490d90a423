"""The training loop: updates, dev evaluation, early stopping and checkpoints."""

import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from spansieve.core.errors import NotFiniteError
from spansieve.storage.migrations import current_tensors
from spansieve.training.distributed import Distributed
from spansieve.training.graph_size import graph_size
from spansieve.training.optimiser import Optimiser
from spansieve.training.preparation import Setup
from spansieve.training.progress import Progress
from spansieve.training.run_folder import RunFolder
from spansieve.training.sampler import block_batches, epoch_batches
from spansieve.training.stops import noting_stops

_SMALLER_BATCHES = "Halve --batch-size and double --accumulate, which gives the same updates, and add --overwrite."

# Takes an epoch's number and the dev F1 from which its weights are to be kept. Gives its dev scores, if it has any.
Saver = Callable[[int, float], dict[str, float]]


@dataclass
class State:
    """Where a run stands. With the optimiser's state, it is all that resuming needs."""

    updates: int = 0
    epoch_loss: float = 0.0
    seconds: float = 0.0
    graph_sizes: list[dict[str, float]] = field(default_factory=list)  # those of the current epoch
    history: list[dict[str, Any]] = field(default_factory=list)  # a line of the metrics log for each epoch


class Loop:
    def __init__(
        self, setup: Setup, saver: Saver, folder: RunFolder, progress: Progress, processes: Distributed
    ) -> None:
        self._network, self._examples, self._saver = setup.network, setup.examples, saver
        self._folder, self._progress, self._processes = folder, progress, processes
        self._recipe = recipe = setup.recipe
        assert recipe.epochs is not None
        self._epochs, self._patience = recipe.epochs, recipe.patience
        self._update_size = recipe.batch_size * recipe.accumulate
        self._per_epoch = math.ceil(len(setup.examples) / self._update_size)
        self._optimiser = Optimiser(setup.network, recipe, self._epochs * self._per_epoch, processes)
        self._has_blocks = setup.config.spec.block > 0
        self._state = State()
        self._saved_at = time.monotonic()

    def run(self, checkpoint_seconds: float) -> list[dict[str, Any]]:
        """Train from the folder's checkpoint, or from the start, and return the metrics."""
        self._restore()
        state = self._state
        cost = 0 if self._recipe.freeze_encoder else self._network.encoder.cost
        with self._progress.running(state.updates, self._epochs * self._per_epoch, cost), noting_stops() as stop:
            while not self._is_done():
                epoch = len(state.history)
                for batch in self._batches(epoch)[state.updates - epoch * self._per_epoch :]:
                    self._update(batch)
                    is_stopped = any(self._processes.gather(stop.is_noted))
                    if is_stopped or time.monotonic() - self._saved_at >= checkpoint_seconds:
                        self._save()
                    if is_stopped:
                        self._processes.gather(None)  # torchrun ends every process once one has left
                        self._progress.say(f"Stopped after update {state.updates:,}. Add --resume to continue.")
                        raise stop.error()
                self._end_epoch()
        return state.history

    def _batches(self, epoch: int) -> list[list[int]]:
        passages = [example.passage for example in self._examples]
        if self._has_blocks:
            return block_batches([passage.source for passage in passages], self._update_size, self._recipe.seed, epoch)
        lengths = [sum(len(window.pieces) for window in passage.windows) for passage in passages]
        return epoch_batches(lengths, self._update_size, self._recipe.seed, epoch)

    def _update(self, batch: list[int]) -> None:
        state = self._state
        if state.updates.bit_count() <= 1:  # the graph shrinks at once and then hardly changes: 0, 1, 2, 4, 8…
            self._measure_graph()
        with self._network.hardware.out_of_memory(_SMALLER_BATCHES):
            loss = self._optimiser.update(state.updates, [self._examples[index] for index in batch])
        if math.isnan(loss):
            raise self._diverged()
        state.updates += 1
        state.epoch_loss += loss * len(batch) / len(self._examples)
        self._progress.updated(state.updates, len(state.history) + 1, loss)

    def _end_epoch(self) -> None:
        state = self._state
        best = max((line["dev_f1"] for line in state.history), default=0.0) if self._patience else 0.0
        try:
            scores = self._saver(len(state.history) + 1, best)
        except NotFiniteError as error:
            raise self._diverged() from error
        seconds = round(state.seconds + time.monotonic() - self._saved_at, 1)
        line = {"epoch": len(state.history) + 1, "updates": state.updates, "seconds": seconds, "loss": state.epoch_loss}
        self._measure_graph()
        state.history.append(line | scores | {"graph_sizes": state.graph_sizes})
        state.epoch_loss, state.graph_sizes = 0.0, []
        if self._processes.is_main_process:
            self._folder.write_metrics(state.history)
        dev = f", dev F1 {100 * scores['dev_f1']:.1f}" if scores else ""
        mark = " (best so far, saved)" if self._patience and scores["dev_f1"] >= best else ""
        self._progress.say(f"Epoch {line['epoch']}/{self._epochs}: loss {line['loss']:.3f}{dev}{mark}")
        if not self._is_done():
            self._save()
        elif len(state.history) < self._epochs:
            self._progress.say(f"Stopping early: dev F1 has not improved for {self._patience} epochs.")

    def _measure_graph(self) -> None:
        state = self._state
        if size := graph_size(self._network, self._examples):
            state.graph_sizes.append({"updates": state.updates, **size})

    def _is_done(self) -> bool:
        if len(self._state.history) >= self._epochs or self._patience is None:
            return len(self._state.history) >= self._epochs
        scores = [line["dev_f1"] for line in self._state.history]
        if not any(scores):  # a model that finds nothing yet has not levelled off
            return False
        return len(scores) - 1 - scores.index(max(scores)) >= self._patience

    def _diverged(self) -> NotFiniteError:
        history = self._state.history
        kept = f"The best model so far is kept in {self._folder.path}" if history else "No epoch had finished"
        return NotFiniteError(
            f"Training stopped at update {self._state.updates + 1:,}: the loss or the scores became NaN or infinite. "
            f"{kept}. Try a lower --encoder-lr or --head-lr, or --precision float32."
        )

    def _save(self) -> None:
        self._state.seconds += time.monotonic() - self._saved_at
        if self._processes.is_main_process:
            tensors, scaler = self._optimiser.state()
            self._folder.write_checkpoint(tensors, {"state": asdict(self._state), "scaler": scaler})
        self._saved_at = time.monotonic()

    def _restore(self) -> None:
        if checkpoint := self._folder.read_checkpoint():
            tensors, notes, _ = checkpoint
            self._optimiser.restore(current_tensors(tensors), notes["scaler"])
            self._state = State(**notes["state"])
            self._progress.say(f"Resuming after update {self._state.updates:,}.")
