"""Checks of the inference core against the free energies' definitions, written out in another way."""

from itertools import product
from typing import NamedTuple

import numpy as np

from efeflow.inference.beliefs import variational_free_energy
from efeflow.inference.planning import expected_free_energy
from efeflow.model.categorical import Model
from efeflow.model.validation import Array


class Case(NamedTuple):
    """A model, the beliefs from which to plan, and a candidate posterior."""

    model: Model
    beliefs: Array
    candidate: Array


def random_cases(count: int, seed: int) -> list[Case]:
    """Models of two states, three outcomes and two actions, with flat Dirichlet and normal entries."""
    rng = np.random.default_rng(seed)
    cases = []
    for _ in range(count):
        A = rng.dirichlet(np.ones(3), 2).T
        B = np.stack([rng.dirichlet(np.ones(2), 2).T for _ in range(2)], axis=-1)
        C = rng.standard_normal(3)
        D, beliefs, candidate = rng.dirichlet(np.ones(2), 3)
        cases.append(Case(Model(A, B, C, D), beliefs, candidate))
    return cases


def control_model(reliability: float) -> Model:
    """The paper's control: a symmetric binary sensor, the actions stay and switch, and C = (1, -1)."""
    stay, switch = np.eye(2), 1 - np.eye(2)
    A = reliability * stay + (1 - reliability) * switch
    return Model(A, np.stack([stay, switch], axis=-1), [1.0, -1.0])


def efe_residuals(case: Case, horizon: int) -> Array:
    """For each policy, risk + ambiguity from the core less -E[ln q(s | o) - ln q(s) + ln p_C(o)]."""
    model = case.model
    preferred = np.exp(model.C) / np.exp(model.C).sum()
    definition = []
    for policy in product(range(model.n_actions), repeat=horizon):
        states, total = case.beliefs, 0.0
        for action in policy:
            states = model.B[..., action] @ states
            both = model.A * states
            posterior = both / both.sum(axis=1, keepdims=True)
            total -= (both * np.log(posterior / states * preferred[:, None])).sum()
        definition.append(total)
    return expected_free_energy(model, case.beliefs[None], horizon=horizon)[0] - definition


def vfe_residuals(case: Case) -> Array:
    """For each outcome, -ln p(o) + KL[q || p(s | o)] from the core less E_q[ln q(s) - ln p(o, s)]."""
    model, q = case.model, case.candidate
    outcomes = np.arange(model.n_outcomes)
    core = variational_free_energy(model, np.tile(q, (len(outcomes), 1)), outcomes)
    return core - np.log(q / (model.A * model.D)) @ q
