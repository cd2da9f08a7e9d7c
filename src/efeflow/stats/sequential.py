"""An anytime-valid test of a model's own predictions, and the alarms that it raises.

The evidence E_t is the wealth of a gambler who starts with 1 and makes bets that are fair if the model is
right. By Ville's inequality, P(E_t >= 1 / alpha for some t) <= alpha, however often one looks.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

STAKES = np.array([0.05, 0.15, 0.4, 0.8])  # shares of wealth put on an alternative, each by its own gambler
_LATE_START_SCALE = 100  # a quarter of the wealth waits for a fault that begins after this many steps
_PSEUDO_COUNT = 2.0
# Discarding wealth keeps the guarantee, and these caps keep a block's products inside float64.
_BLOCK, _MAX_PAYOFF, _MAX_WEALTH = 32, 1e6, 1e100


class Alarms(NamedTuple):
    """How often a test fired over a set of runs, and how soon."""

    runs: int
    rate: float
    median_delay: float  # steps seen, a silent run counting as never; NaN unless over half of the runs fired


def log_evidence(predicted: Floats, observed: Ints, contexts: Ints | None = None) -> Floats:
    """ln E_t [runs, steps] against "``observed[:, t]`` is drawn from ``predicted[:, t]``".

    ``predicted`` is [runs, steps, outcomes]. It and ``contexts`` (non-negative labels that broadcast to
    [runs, steps], such as the action taken) may depend on earlier observations only. A bet on an alternative
    r pays r(o) / p(o). The alternatives are a flat prediction, a sharper one (p^2), and p corrected by what
    has been seen so far in the same context. An observation of probability zero gives infinite evidence.
    """
    outcomes = predicted.shape[-1]
    chance = _at(predicted, observed)
    refuted = np.logical_or.accumulate(chance == 0, axis=1)
    chance = np.maximum(chance, np.finfo(float).tiny)
    situations = predicted.argmax(-1) + (0 if contexts is None else outcomes * np.asarray(contexts, np.int64))
    seen = _earlier_totals(np.equal(observed[..., None], np.arange(outcomes)).astype(float), situations)
    correction = (seen + _PSEUDO_COUNT) / (_earlier_totals(predicted, situations) + _PSEUDO_COUNT)
    payoffs = np.stack(
        [
            1 / (outcomes * chance),
            chance / np.einsum("rtk,rtk->rt", predicted, predicted),
            _at(correction, observed) / np.einsum("rtk,rtk->rt", predicted, correction),
        ]
    )
    return np.where(refuted, np.inf, log_wealth(payoffs))


def log_wealth(payoffs: Floats) -> Floats:
    """ln E_t [runs, steps] from ``payoffs`` [bets, runs, steps], each >= 0 with mean <= 1 under the null.

    E_t = sum_s w_s mean_{bet, stake} prod_{s <= i <= t} (1 - stake + stake * payoff_i): a mixture over the
    bet, the stake and the step s at which betting starts, so that a late fault is found too.
    """
    bets, runs, steps = payoffs.shape
    waiting = np.append(1.0, 0.5 * _LATE_START_SCALE / (_LATE_START_SCALE + np.arange(steps)))
    joining = -np.diff(waiting)
    stakes = STAKES[:, None, None, None]
    wealth = np.zeros((len(STAKES), bets, runs, 1))
    evidence = np.empty((runs, steps))
    for start in range(0, steps, _BLOCK):
        block = slice(start, start + _BLOCK)
        factors = 1 - stakes + stakes * np.minimum(payoffs[..., block], _MAX_PAYOFF)
        growth = factors.cumprod(-1)
        path = growth * (wealth + (joining[block] * factors / growth).cumsum(-1))
        evidence[:, block] = path.mean((0, 1))
        wealth = np.minimum(path[..., -1:], _MAX_WEALTH)
    return np.log(evidence + waiting[1:])


def alarm_times(evidence: Floats, alpha: float) -> Floats:
    """For each run, the steps seen when ln E_t first reached ln(1 / alpha); NaN if it never did."""
    crossed = evidence >= -np.log(alpha)
    return np.where(crossed.any(-1), crossed.argmax(-1) + 1.0, np.nan)


def summarise_alarms(times: Floats) -> Alarms:
    """The share of runs with an alarm (false alarms, if the model is right) and the median delay."""
    delay = float(np.median(np.nan_to_num(times, nan=np.inf)))
    return Alarms(len(times), float(np.isfinite(times).mean()), delay if np.isfinite(delay) else np.nan)


def _at(values: Floats, index: Ints) -> Floats:
    return np.take_along_axis(values, index[..., None], -1)[..., 0]


def _earlier_totals(values: Floats, groups: Ints) -> Floats:
    """For each step, the sum of ``values`` [runs, steps, k] over that run's earlier steps in its group."""
    runs, steps, k = values.shape
    order = (groups.argsort(1, kind="stable") + steps * np.arange(runs)[:, None]).ravel()
    ordered = values.reshape(-1, k).take(order, 0)
    before = (ordered.reshape(values.shape).cumsum(1)).reshape(-1, k) - ordered
    first = np.diff(groups.ravel()[order].reshape(runs, steps), prepend=-1).ravel() != 0
    group_start = np.maximum.accumulate(np.where(first, np.arange(len(order)), 0))
    totals = np.empty_like(before)
    totals[order] = before - before.take(group_start, 0)
    return totals.reshape(values.shape)
