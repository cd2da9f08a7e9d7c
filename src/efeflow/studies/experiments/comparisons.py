"""Which agents an experiment compares, and on what."""

from collections.abc import Sequence

from efeflow.errors import InputError
from efeflow.stats.summary import Comparison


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
