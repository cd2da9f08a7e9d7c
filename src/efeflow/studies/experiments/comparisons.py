"""Which agents an experiment compares, and on what."""

from collections.abc import Collection, Sequence

from efeflow.errors import InputError
from efeflow.model.categorical import Model
from efeflow.stats.summary import Comparison


def primary_metric(model: Model, finite: Collection[str]) -> str:
    """What an agent of this model is for, out of the metrics that are ``finite``, as utility always is.

    That is preferred outcomes, else knowing the state; an agent that cannot act is there to predict.
    """
    if model.n_actions > 1 and any((c != c[..., :1]).any() for c in model.preferences):
        return "utility"
    ranked = ("surprise", "brier") if model.n_actions == 1 else ("brier", "surprise")
    return next((metric for metric in ranked if metric in finite), "utility")


def comparisons(
    agents: Sequence[str], measured: Sequence[str], metric: str, baseline: str | None
) -> list[Comparison]:
    """Every agent against the baseline, or else the first against every other. Only ``metric`` is primary."""
    if baseline is not None and baseline not in agents:
        raise InputError(f"the baseline {baseline!r} is not one of the agents: {', '.join(agents)}")
    if metric not in measured:
        raise InputError(f"the metric {metric} needs a world that has the states of the agents' model")
    if baseline is None:
        pairs = [(agents[0], other) for other in agents[1:]]
    else:
        pairs = [(agent, baseline) for agent in agents if agent != baseline]
    others = [name for name in measured if name not in (metric, "impossible")]
    return [Comparison("primary", *pair, metric) for pair in pairs] + [
        Comparison("exploratory", *pair, name) for name in others for pair in pairs
    ]
