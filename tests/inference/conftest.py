"""Models of every structure, and their joint tensors written out entry by entry."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from efeflow import Model

# name: (states, outcomes, controls, A_dependencies, B_dependencies)
STRUCTURES = {
    "single": ([3], [4], [2], [[0]], [[0]]),
    "hmm": ([3], [2], [1], [[0]], [[0]]),
    "many outcomes": ([2], [3, 3], [2], [[0], [0]], [[0]]),
    "independent": ([2, 3, 2], [2, 3], [2, 1, 2], [[1], [2, 0]], [[0], [1], [2]]),
    "coupled": ([2, 3], [2, 3], [2, 2], [[1, 0], [1]], [[1, 0], [1]]),
    "chained": ([2, 2, 2], [2, 2, 2], [2, 1, 1], [[0], [1], [2]], [[0], [0, 1], [1]]),
    "loose ends": ([2, 1, 2, 2], [2, 2, 3], [1, 2, 2, 1], [[], [3], [0]], [[0], [1], [], [3]]),
}


def stochastic(rng, outcomes, conditions, zeros):
    table = rng.random((outcomes, *conditions))
    table *= (rng.random(table.shape) >= zeros) | (table == table.max(axis=0))
    return table / table.sum(axis=0)


@pytest.fixture(params=[(name, zeros) for name in STRUCTURES for zeros in (0, 0.4)], ids=str)
def model(request):
    name, zeros = request.param
    states, outcomes, controls, seen, parents = STRUCTURES[name]
    rng = np.random.default_rng(len(name))
    return Model(
        [stochastic(rng, n, [states[f] for f in d], zeros) for n, d in zip(outcomes, seen, strict=True)],
        [
            stochastic(rng, n, [*(states[f] for f in d), u], zeros)
            for n, d, u in zip(states, parents, controls, strict=True)
        ],
        [rng.normal(size=n) for n in outcomes],
        [stochastic(rng, n, [], zeros) for n in states],
        A_dependencies=seen,
        B_dependencies=parents,
    )


def _enumerate(model):
    states, outcomes, actions = (
        list(np.ndindex(n)) for n in (model.num_states, model.num_obs, model.num_controls)
    )
    A = np.ones((len(outcomes), len(states)))
    for (i, o), (j, s) in product(enumerate(outcomes), enumerate(states)):
        for m, parents in enumerate(model.A_dependencies):
            A[i, j] *= model.likelihoods[m][o[m], *(s[f] for f in parents)]
    B = np.ones((len(states), len(states), len(actions)))
    for (i, after), (j, s), (k, u) in product(enumerate(states), enumerate(states), enumerate(actions)):
        for f, parents in enumerate(model.B_dependencies):
            B[i, j, k] *= model.transitions[f][after[f], *(s[g] for g in parents), u[f]]
    C = np.array([sum(c[k] for c, k in zip(model.preferences, o, strict=True)) for o in outcomes])
    D = np.array([np.prod([d[k] for d, k in zip(model.priors, s, strict=True)]) for s in states])

    def step(q):
        """Information gain and utility, by their definitions."""
        both = A * q
        o, s = np.nonzero(both)
        gain = both[o, s] @ np.log(both[o, s] / both.sum(axis=1)[o] / q[s])
        return np.array([gain, both.sum(axis=1) @ (C - np.log(np.exp(C).sum()))])

    def policies(q, horizon):
        """Information gain and utility [2, policies]."""
        rows = []
        for policy in product(range(len(actions)), repeat=horizon):
            predicted, total = q, 0
            for action in policy:
                predicted = B[..., action] @ predicted
                total += step(predicted)
            rows.append(total)
        return np.transpose(rows)

    return SimpleNamespace(
        A=A, B=B, C=C, D=D, states=states, outcomes=outcomes, actions=actions, step=step, policies=policies
    )


@pytest.fixture(scope="session")
def enumerated():
    return _enumerate
