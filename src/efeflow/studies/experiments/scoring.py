"""What is measured on a run, at each step ``[seed, episode, step]`` or once for each seed."""

import numpy as np

from efeflow.errors import InputError
from efeflow.inference.maths import log_softmax
from efeflow.model.categorical import Model
from efeflow.model.validation import Array
from efeflow.simulation.loop import Trajectories
from efeflow.stats import scores

STATE_SCORES = {"accuracy": scores.accuracy, "brier": scores.brier, "log_loss": scores.log_loss}


def utility(observations: Array, model: Model) -> Array:
    """sum_m ln softmax(C_m)[o_m] of ``observations[..., m]``. A time-varying C is averaged over its steps."""
    tables = [np.atleast_2d(log_softmax(c)).mean(axis=0) for c in model.preferences]
    return np.sum([table[observations[..., m]] for m, table in enumerate(tables)], axis=0)


def state_scores(run: Trajectories, world: Model | None) -> dict[str, Array]:
    """Scores of each factor's posterior against its true state, averaged over the factors.

    They are NaN unless the world has the agent's states. ``world`` is None for a user's class.
    """
    sizes = tuple(q.shape[-1] for q in run.beliefs)
    states = run.states
    if states is None or states.shape[-1] != len(sizes) or (world and world.num_states != sizes):
        return {name: np.full(run.actions.shape, np.nan) for name in STATE_SCORES}
    if (states >= sizes).any():
        raise InputError(
            f"the world's `state` reached {states.max(axis=(0, 1, 2)).tolist()}, but the agent's factors "
            f"have {list(sizes)} states; rename the attribute if it is not a state of the model"
        )
    return {
        name: np.mean([score(q, states[..., f]) for f, q in enumerate(run.beliefs)], axis=0)
        for name, score in STATE_SCORES.items()
    }


def parameter_error(run: Trajectories, agent: Model, world: Model | None) -> Array | None:
    """For each seed, the mean total variation distance of the learned columns from the world's.

    None unless something was learned, about a world that is built like the agent's model.
    """
    if not run.counts or world is None or _structure(agent) != _structure(world):
        return None
    distances = [
        np.abs(counts / counts.sum(axis=1, keepdims=True) - table).sum(axis=1).reshape(len(counts), -1) / 2
        for name, learned in run.counts.items()
        for counts, table in zip(learned, world.learnable[name], strict=True)
    ]
    return np.concatenate(distances, axis=1).mean(axis=1)


def _structure(model: Model) -> tuple:
    return model.num_states, model.num_controls, model.A_dependencies, model.B_dependencies
