"""The one training loop: AdamW, early stopping, the refit, progress, and resuming after a kill."""

import json
import logging
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from tqdm import tqdm

from efeflow.aide.hardware import device
from efeflow.errors import InputError
from efeflow.settings.aide import Training

log = logging.getLogger(__name__)
Model = TypeVar("Model", bound=nn.Module)
Batching = Callable[[np.ndarray, int, np.random.Generator], list[np.ndarray]]


class Run(NamedTuple):
    """The seed of a training run and, if it should survive a kill, the folder for its checkpoints."""

    seed: int = 0
    checkpoints: Path | None = None
    save_every: float = 60.0  # seconds


@dataclass
class _Progress:
    step: int = 0
    best_epoch: int = 0
    best_loss: float = math.inf
    finished: bool = False


def shuffled_batches(rows: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Batches of nearly equal size, in random order."""
    return np.array_split(rng.permutation(rows), math.ceil(len(rows) / size))


def batches_by_length(lengths: np.ndarray) -> Batching:
    """Random batches of rows with similar lengths, which waste little on padding."""

    def batches(rows: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
        ordered = rows[np.argsort(lengths[rows] * rng.uniform(0.8, 1.25, len(rows)))]
        groups = np.array_split(ordered, math.ceil(len(rows) / size))
        return [groups[i] for i in rng.permutation(len(groups))]

    return batches


def train(
    build: Callable[[], Model],
    loss: Callable[[Model, np.ndarray], Tensor],
    rows: tuple[np.ndarray, np.ndarray],
    settings: Training,
    run: Run,
    batching: Batching = shuffled_batches,
    weight_decay: float = 0.01,
    validate: Callable[[Model], None] | None = None,
) -> Model:
    """Minimise `loss(model, batch)` over the training rows, stopping early on the validation rows.

    `validate` is shown the model before any refit, while the validation rows are still new to it.
    """

    def fit(name: str, training: np.ndarray, validation: np.ndarray, epochs: int) -> tuple[Model, int]:
        torch.manual_seed(run.seed)
        model = build().to(device())
        weights = {key: x for key, x in model.named_parameters() if x.requires_grad}
        optimiser = torch.optim.AdamW(weights.values(), weight_decay=weight_decay, fused=True)
        file = run.checkpoints / f"{name}.safetensors" if run.checkpoints else None
        progress, best = _resume(file, weights, optimiser)
        per_epoch = len(batching(training, settings.batch_size, np.random.default_rng(0)))
        saved = logged = time.monotonic()
        label = f"{type(model).__name__} {name}"
        with tqdm(desc=label, total=epochs * per_epoch, initial=progress.step, disable=None) as bar:
            while not progress.finished:
                epoch, first = divmod(progress.step, per_epoch)
                model.train()
                order = batching(training, settings.batch_size, np.random.default_rng([run.seed, epoch]))
                for batch in order[first:]:
                    if file and time.monotonic() - saved >= run.save_every:
                        _save(file, progress, weights, best, optimiser)
                        saved = time.monotonic()
                    torch.manual_seed(run.seed + progress.step + 1)  # a resumed run draws the same noise
                    rate = settings.learning_rate * _schedule(progress.step, settings.epochs * per_epoch)
                    optimiser.param_groups[0]["lr"] = rate
                    optimiser.zero_grad()
                    loss(model, batch).backward()
                    nn.utils.clip_grad_norm_(weights.values(), 1.0)
                    optimiser.step()
                    progress.step += 1
                    bar.update()
                held_out = _mean_loss(model, loss, validation, batching, settings) if len(validation) else 0.0
                if held_out < progress.best_loss or not len(validation):
                    progress.best_loss, progress.best_epoch = held_out, epoch + 1
                    best = {key: x.detach().clone() for key, x in weights.items()}
                progress.finished = epoch + 1 >= min(epochs, progress.best_epoch + settings.patience)
                if time.monotonic() - logged > 15:
                    check = f", validation loss {held_out:.4f}" if len(validation) else ""
                    log.info("%s: epoch %d of %d%s", label, epoch + 1, epochs, check)
                    logged = time.monotonic()
        if not best or not all(x.isfinite().all() for x in best.values()):
            raise InputError(f"{label}: training diverged; lower its `learning_rate`")
        if len(validation):
            log.info(
                "%s: kept epoch %d, validation loss %.4f", label, progress.best_epoch, progress.best_loss
            )
            if file and settings.refit:
                _save(file, progress, weights, best, optimiser)
        model.load_state_dict(best, strict=False)
        return model.eval(), progress.best_epoch

    model, epochs = fit("training", *rows, settings.epochs)
    if validate:
        validate(model)
    if settings.refit and len(rows[1]):
        del model
        model, _ = fit("refit", np.sort(np.concatenate(rows)), rows[1][:0], epochs)
    return model


def _schedule(step: int, steps: int) -> float:
    """A short linear warm-up, then linear decay."""
    return min((step + 1) / (1 + 0.03 * steps), 1 - step / steps)


@torch.no_grad()
def _mean_loss(
    model: Model,
    loss: Callable[[Model, np.ndarray], Tensor],
    rows: np.ndarray,
    batching: Batching,
    settings: Training,
) -> float:
    model.eval()
    torch.manual_seed(0)  # every epoch is judged on the same noise
    batches = batching(rows, settings.batch_size, np.random.default_rng(0))
    return sum(loss(model, batch).item() * len(batch) for batch in batches) / len(rows)


def _save(
    file: Path,
    progress: _Progress,
    weights: dict[str, nn.Parameter],
    best: dict[str, Tensor],
    optimiser: torch.optim.Optimizer,
) -> None:
    tensors = {f"weights/{key}": x.detach() for key, x in weights.items()}
    tensors |= {f"best/{key}": x for key, x in best.items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{key}": x for key, x in state.items()}
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".partial")
    save_file(tensors, draft, metadata={"progress": json.dumps(asdict(progress))})
    draft.replace(file)


def _resume(
    file: Path | None, weights: dict[str, nn.Parameter], optimiser: torch.optim.Optimizer
) -> tuple[_Progress, dict[str, Tensor]]:
    if file is None or not file.exists():
        return _Progress(), {}
    groups: dict[str, dict[str, Tensor]] = {}
    with safe_open(file, "pt") as stored:
        progress = _Progress(**json.loads(stored.metadata()["progress"]))
        for name in stored.keys():  # noqa: SIM118 (not a dict)
            group, _, key = name.partition("/")
            groups.setdefault(group, {})[key] = stored.get_tensor(name).clone()
    for key, x in groups.pop("weights").items():
        weights[key].data.copy_(x)
    best = groups.pop("best", {})
    state = {int(index): values for index, values in groups.items()}
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    log.info("resuming at step %d", progress.step)
    return progress, best
