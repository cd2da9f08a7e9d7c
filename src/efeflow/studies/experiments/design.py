"""The cells of an experiment: every agent in every condition."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from efeflow.errors import InputError
from efeflow.model.categorical import Model
from efeflow.settings.agent import AgentSettings
from efeflow.settings.experiments import ACTING, WATCHING, WORLD_NOISE, ExperimentAgent


class Cell(NamedTuple):
    """One agent in one condition. ``condition`` holds the swept values as they appear in the tables."""

    strategy: str
    condition: dict[str, Any]
    settings: AgentSettings
    world_noise: tuple[float, ...]


def default_agents(model: Model) -> dict[str, ExperimentAgent]:
    """Expected free energy against its two halves and chance; without actions, a filter and its halves."""
    presets = ACTING if model.n_actions > 1 else WATCHING
    return {name: ExperimentAgent(**settings) for name, settings in presets.items()}


def fitting_metrics(model: Model) -> list[str]:
    """What an agent of this model is for, best first: preferred outcomes, the state, or prediction."""
    if model.n_actions == 1:
        return ["surprise", "brier", "utility"]
    has_preferences = any((c != c[..., :1]).any() for c in model.preferences)
    return ["utility"] if has_preferences else ["brier", "surprise", "utility"]


def lay_out(
    agents: Mapping[str, ExperimentAgent], sweep: Mapping[str, Sequence[Any]], world_noise: Sequence[float]
) -> list[Cell]:
    """The grid, condition by condition. A swept setting that reaches no agent is refused."""
    cells, unused = [], set(sweep) - set(WORLD_NOISE)
    for values in product(*sweep.values()):
        swept = dict(zip(sweep, values, strict=True))
        condition = {key: _label(value) for key, value in swept.items()}
        noise = tuple(swept.pop(key, fixed) for key, fixed in zip(WORLD_NOISE, world_noise, strict=True))
        for name, agent in agents.items():
            wanted = {**dict(agent), **swept, **agent.own()}
            del wanted["model"]
            unchecked = AgentSettings.model_construct(**wanted)
            effective = {key: value for key, value in wanted.items() if unchecked.uses(key)}
            unused -= effective.keys() - agent.own().keys()
            cells.append(Cell(name, condition, AgentSettings(**effective), noise))
    if unused:
        raise InputError(
            f"sweeping {', '.join(sorted(unused))} would change nothing: every agent sets it itself, or "
            "has no use for it"
        )
    return cells


def _label(value: Any) -> Any:
    """A swept value as a table cell: a list of tensors to learn becomes "A+B" or "none"."""
    return ("+".join(value) or "none") if isinstance(value, list | tuple) else value
