"""The active-sensing task: inspect a hidden binary context, or stay blind and get a preferred outcome.

States are (blind, 0), (blind, 1), (inspecting, 0), (inspecting, 1), so the context is the state's parity.
Outcomes are null, "context 0" and "context 1". An action sets the mode and keeps the context.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from efeflow.errors import InputError
from efeflow.inference.beliefs import bayes
from efeflow.inference.maths import entropy, sample
from efeflow.inference.planning import expected_free_energy, policy_posterior
from efeflow.model.categorical import Model
from efeflow.model.validation import Array
from efeflow.stats.scores import accuracy, brier, log_loss

ACTIONS = ("blind", "inspect")
INSPECT = ACTIONS.index("inspect")
CONTEXT = np.array([0, 1, 0, 1])


class Trials(NamedTuple):
    """What happened on each trial [seeds, trials]."""

    action: Array
    state: Array
    outcome: Array


def sensing_likelihood(reliability: float) -> Array:
    """A[o, s] of the paper's equation 4."""
    r = reliability
    return np.array([[1, 1, 0, 0], [0, 0, r, 1 - r], [0, 0, 1 - r, r]])


def sensing_model(reliability: float, preference: float) -> Model:
    """The task with this reliability of an inspection, and this log-preference for the null outcome."""
    transitions = np.stack([np.eye(4)[:, 2 * action + CONTEXT] for action in range(2)], axis=-1)
    return Model(sensing_likelihood(reliability), transitions, [preference, 0, 0], [0.5, 0.5, 0, 0])


def action_costs(agent: Model) -> Array:
    """The expected free energy G of each action, from the prior."""
    return expected_free_energy(agent, agent.D[None], horizon=1)[0]


def policies(agent: Model, precision: float) -> dict[str, Array]:
    """Each strategy's probabilities of the two actions."""
    return {
        "sampled_efe": policy_posterior(action_costs(agent), precision),
        "always_inspect": np.array([0.0, 1.0]),
        "always_blind": np.array([1.0, 0.0]),
    }


def joint(model: Model) -> Array:
    """p(s', o | a) = A[o, s'] sum_s B[s', s, a] D[s], as [a, s', o]."""
    return np.einsum("on,nsa,s->ano", model.A, model.B, model.D)


def context_forecasts(model: Model) -> Array:
    """p(context | a, o) as [a, o, 2]; NaN where the model rules the outcome out."""
    mass = np.einsum("ano,nc->aoc", joint(model), np.eye(2)[CONTEXT])
    forecasts = np.full_like(mass, np.nan)
    possible = mass.any(axis=-1)
    forecasts[possible] = bayes(mass[possible], np.ones(2)).beliefs
    return forecasts


def event_scores(agent: Model) -> dict[str, Array]:
    """The value of each metric if the agent takes a, reaches s' and sees o: [a, s', o]."""
    forecasts, context = context_forecasts(agent)[:, None], CONTEXT[:, None]
    scores = {score.__name__: score(forecasts, context) for score in (accuracy, brier, log_loss)} | {
        "inspections": (np.arange(2) == INSPECT)[:, None, None],
        "preference": agent.C,
        "efe": action_costs(agent)[:, None, None],
        "entropy": entropy(forecasts),
    }
    return {name: np.broadcast_to(values, (2, 4, 3)) for name, values in scores.items()}


def expected_scores(world: Model, agent: Model, precision: float) -> dict[str, dict[str, float]]:
    """By strategy and metric, R = sum_{a, s', o} pi(a) p_world(s', o | a) score(a, s', o)."""
    mass = joint(world)
    occurs = mass > 0
    if (occurs & (joint(agent) == 0)).any():
        raise InputError("the world can produce an outcome or a context that the agent's model rules out")
    by_action = {name: (mass * np.where(occurs, x, 0)).sum((1, 2)) for name, x in event_scores(agent).items()}
    return {
        strategy: {name: float(policy @ values) for name, values in by_action.items()}
        for strategy, policy in policies(agent, precision).items()
    }


def draw_uniforms(seeds: Iterable[int], trials: int, pair: int = 0) -> Array:
    """Uniforms [4, seeds, trials] for the initial state, the transition, the outcome and the action.

    The world and the agent each have a child of the seed. Another ``pair`` of children gives other trials.
    """
    draws = []
    for seed in seeds:
        world, agent = np.random.default_rng(int(seed)).spawn(2 * pair + 2)[-2:]
        draws.append(np.vstack([world.random((3, trials)), agent.random(trials)]))
    return np.stack(draws, axis=1)


def play(world: Model, policy: Array, uniforms: Array) -> Trials:
    """Sample actions from ``policy``, and what follows from the world's D, B and A."""
    action = sample(policy, uniforms[3])
    state = sample(world.B.transpose(1, 2, 0)[sample(world.D, uniforms[0]), action], uniforms[1])
    outcome = sample(world.A.T[state], uniforms[2])
    return Trials(*(x.astype(np.int8) for x in (action, state, outcome)))
