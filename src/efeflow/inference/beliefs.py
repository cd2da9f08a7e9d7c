"""Exact Bayesian updates of beliefs about the joint state."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from efeflow.errors import InputError
from efeflow.inference.maths import kl_divergence
from efeflow.model.categorical import Model
from efeflow.model.validation import Array, as_beliefs, as_indices, as_numbers


class ImpossibleEvidence(InputError):
    """Evidence has probability zero; ``row`` is its place in the batch."""

    def __init__(self, row: int) -> None:
        super().__init__(row)
        self.row = row

    def __str__(self) -> str:
        return (
            f"observation {self.row} of the batch is impossible: the model and beliefs give it probability 0"
        )


class Posterior(NamedTuple):
    """Updated beliefs, and the probability that the prior gave to what was seen."""

    beliefs: Array
    evidence: Array


def bayes(prior: Array, likelihood: Array, axis: int = -1) -> Posterior:
    """q(s) = L(s) p(s) / sum_s L(s) p(s), for unchecked arrays that broadcast. Zeros stay zeros.

    For a hard observation L = A[o]; for virtual evidence e over outcomes, L = e @ A.
    """
    joint = prior * likelihood
    # einsum adds up a short axis several times faster than sum does.
    evidence = np.einsum("...s->...", np.moveaxis(joint, axis, -1))
    if not evidence.all():
        raise ImpossibleEvidence(int(np.argmin(evidence)))
    return Posterior(joint / np.expand_dims(evidence, axis), evidence)


def as_observations(model: Model, observations: ArrayLike, batched: bool = True) -> Array:
    """Check observations and give them an axis of modalities: ``[n, modalities]`` or ``[modalities]``."""
    array = as_numbers(observations, "observations")
    modalities = len(model.num_obs)
    if modalities == 1 and array.ndim == batched:
        array = array[..., None]
    if array.ndim != batched + 1 or array.shape[-1] != modalities:
        wanted = f"[n, {modalities}]" if batched else f"[{modalities}]"
        raise InputError(
            f"observations must have shape {wanted}, one outcome for each modality, not {list(array.shape)}"
        )
    return as_indices(array, model.num_obs, "observations")


def as_actions(model: Model, actions: ArrayLike) -> Array:
    """Check an array of joint actions."""
    return as_indices(as_numbers(actions, "actions")[..., None], [model.n_actions], "actions")[..., 0]


def likelihoods_of(model: Model, observations: Array) -> list[Array]:
    """p(o_m | s) of checked ``observations[..., modalities]``: an array ``[..., s]`` for each modality."""
    return [
        model.over_states(a.take(observations[..., m], axis=0), parents)
        for m, (a, parents) in enumerate(zip(model.likelihoods, model.A_dependencies, strict=True))
    ]


def _condition(model: Model, beliefs: Array, observations: ArrayLike) -> tuple[Array, list[Array]]:
    """The posterior and each modality's evidence. They are taken in turn, so that nothing underflows."""
    given = as_numbers(observations, "observations")
    batched = beliefs.ndim == 2 or given.ndim > (len(model.num_obs) > 1)
    seen = as_observations(model, given, batched)
    check_rows(beliefs, seen, "observations")
    evidences = []
    for likelihood in likelihoods_of(model, seen):
        beliefs, evidence = bayes(beliefs, likelihood)
        evidences.append(evidence)
    return beliefs, evidences


def check_rows(beliefs: Array, other: Array, name: str) -> None:
    """Refuse two batches of different lengths."""
    if beliefs.ndim == other.ndim == 2 and len(beliefs) != len(other):
        raise InputError(f"there are {len(beliefs)} beliefs but {len(other)} {name}")


def update_beliefs(model: Model, beliefs: ArrayLike, observations: ArrayLike) -> Array:
    """Condition ``beliefs[n, s]`` on ``observations[n]`` or ``[n, modalities]``. No transition is applied.

    One belief ``[s]`` takes one observation, or serves as the prior for each of a batch.
    """
    prior = as_beliefs(beliefs, model.n_states)
    return _condition(model, prior, observations)[0].astype(prior.dtype, copy=False)


def update_beliefs_virtual(model: Model, beliefs: ArrayLike, evidence: ArrayLike) -> Array:
    """Condition on a distribution ``evidence[n, o]`` over joint outcomes: L(s) = sum_o e(o) A[o, s]."""
    prior = as_beliefs(beliefs, model.n_states)
    weights = as_beliefs(evidence, model.n_outcomes, "evidence")
    check_rows(prior, weights, "rows of evidence")
    return bayes(prior, weights @ model.A).beliefs.astype(prior.dtype, copy=False)


def variational_free_energy(
    model: Model, beliefs: ArrayLike, observations: ArrayLike, prior: ArrayLike | None = None
) -> Array:
    """F = E_q[ln q(s) - ln p(o, s)] = -ln p(o) + KL[q || p(s | o)], with ``prior`` p(s) (default D).

    It is infinite only where the candidate ``beliefs`` q have mass outside the posterior's support.
    """
    candidate = as_beliefs(beliefs, model.n_states)
    before = model.D if prior is None else as_beliefs(prior, model.n_states, "prior")
    check_rows(candidate, before, "priors")
    posterior, evidences = _condition(model, before, observations)
    check_rows(candidate, posterior, "observations")
    return (kl_divergence(candidate, posterior) - np.log(evidences).sum(axis=0)).astype(
        candidate.dtype, copy=False
    )
