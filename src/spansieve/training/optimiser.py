"""One update of the weights, and the state that updates build up."""

import math
import random
from collections.abc import Sequence
from itertools import product
from typing import Any

import torch
from accelerate import Accelerator

from spansieve.models.network import Network
from spansieve.options.settings import Settings
from spansieve.storage.tensors import Tensors
from spansieve.text.batches import make_batch
from spansieve.training.distributed import Team
from spansieve.training.examples import Example


class Optimiser:
    def __init__(self, network: Network, settings: Settings, total_updates: int, team: Team) -> None:
        self._network, self._settings, self._total, self._team = network, settings, total_updates, team
        self._parameters = {name: tensor for name, tensor in network.named_parameters() if tensor.requires_grad}
        groups = []
        for in_encoder, is_matrix in product((True, False), repeat=2):  # biases and norms do not decay
            tensors = [
                tensor
                for name, tensor in self._parameters.items()
                if (name.startswith("encoder."), tensor.ndim > 1) == (in_encoder, is_matrix)
            ]
            rate = settings.encoder_lr if in_encoder else settings.head_lr
            groups.append({"params": tensors, "peak_lr": rate, "weight_decay": settings.weight_decay * is_matrix})
        # The network runs its encoder in half precision itself. Only float16 needs its loss scaled as well.
        needs_scaling = network.hardware.precision == torch.float16 and network.hardware.device.type == "cuda"
        precision = "fp16" if needs_scaling else "no"
        self._accelerator = Accelerator(device_placement=False, mixed_precision=precision, cpu=team.on_cpus)
        self._adamw = self._accelerator.prepare(torch.optim.AdamW(groups, fused=True))

    def update(self, number: int, examples: Sequence[Example]) -> float:
        """Returns the loss per sentence. If that or its gradient is not finite: NaN, and the weights are unchanged."""
        settings, network, team = self._settings, self._network, self._team
        # Dropout follows from the seed and the update's number, so a checkpoint needs no generator state.
        torch.manual_seed(random.Random(f"{settings.seed}/update/{number}").getrandbits(63) + team.rank)
        network.train()
        self._adamw.zero_grad()
        total = 0.0
        # A process with no share works on for nothing, so that it has the same gradients to add as the others.
        own, weight = (team.share(examples), 1) if team.rank < len(examples) else (examples[:1], 0)
        for start in range(0, len(own), settings.batch_size):
            part = own[start : start + settings.batch_size]
            batch = make_batch([example.passage for example in part])
            annotations = [example.annotation for example in part]
            loss = network.head.loss(network(batch), annotations, torch.from_numpy(batch.lengths)) / len(examples)
            self._accelerator.backward(loss * weight)
            total += loss.item() * weight
        team.sum_gradients(self._parameters.values())
        total = sum(team.gather(total))
        norm = self._accelerator.clip_grad_norm_(self._parameters.values(), settings.clip)
        # A scaler expects the odd overflow, and skips that step itself.
        if not math.isfinite(total) or not (self._accelerator.scaler or norm.isfinite()):
            return math.nan
        for group in self._adamw.param_groups:
            group["lr"] = group["peak_lr"] * rate_factor(number, self._total, settings.warmup)
        self._adamw.step()
        return total

    def state(self) -> tuple[Tensors, dict[str, Any]]:
        """The trained weights and AdamW's moments, and the loss scaler's few numbers."""
        tensors = {}
        for name, parameter in self._parameters.items():
            for kind, tensor in {"weight": parameter, **self._adamw.state.get(parameter, {})}.items():
                tensors[f"{name}/{kind}"] = tensor.detach().cpu().contiguous().numpy()
        return tensors, self._accelerator.scaler.state_dict() if self._accelerator.scaler else {}

    def restore(self, tensors: Tensors, scaler: dict[str, Any]) -> None:
        for key, array in tensors.items():
            name, kind = key.split("/")
            parameter = self._parameters[name]
            if kind == "weight":
                parameter.data.copy_(torch.from_numpy(array))
            else:
                self._adamw.state[parameter][kind] = torch.tensor(array, device=parameter.device)
        if scaler and self._accelerator.scaler:
            self._accelerator.scaler.load_state_dict(scaler)


def rate_factor(update: int, total: int, warmup: float) -> float:
    """Linear warm-up, then linear decay. It is above zero for every update from 0 to `total - 1`."""
    rising = max(1, round(warmup * total))
    return min((update + 1) / rising, (total - update) / (total - rising + 1))
