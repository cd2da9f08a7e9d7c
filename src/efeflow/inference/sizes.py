"""What an agent's planning will cost, known before it starts."""

from typing import NamedTuple

from efeflow.errors import InputError
from efeflow.inference.dynamics import Dynamics, Objective, tree_nodes
from efeflow.inference.planning import check_horizon, chunk_columns
from efeflow.model.categorical import Model
from efeflow.model.limits import MAX_ENTRIES, MAX_NODES, check_size
from efeflow.model.parts import independent_parts
from efeflow.settings.agent import AgentSettings

_DEFAULT_HORIZON = 2
#: An entry of a learned tensor takes about as long as this many entries of a plan.
_LEARNING = 3


class PlanSize(NamedTuple):
    """For one decision of one agent: memory in float64, and the array entries that it computes."""

    horizon: int
    policies: int
    bytes: int
    planning: int
    learning: int


def habit_steps(model: Model) -> int:
    """The number of steps that the habits E cover: 1 if they are over actions, or absent."""
    return 1 if model.E is None else next(h for h in range(1, 32) if model.n_actions**h == len(model.E))


def planning_horizon(model: Model, settings: AgentSettings) -> int:
    """The horizon that is set, or else the model's own."""
    if not settings.uses("horizon"):
        return 1
    steps = habit_steps(model)
    horizon = settings.horizon or (steps if steps > 1 else model.preference_steps or _DEFAULT_HORIZON)
    if horizon < steps:
        raise InputError(f"the horizon is {horizon}, but the habits E are over policies of {steps} steps")
    return horizon


def plan_size(model: Model, settings: AgentSettings | None = None) -> PlanSize:
    """The size of this agent's plans, or an InputError if it is past a limit."""
    settings = settings or AgentSettings()
    model = model.with_noise(settings.observation_noise, settings.transition_noise)
    horizon = planning_horizon(model, settings)
    policies = check_horizon(model, horizon)
    planning, learning = policies, 0
    entries = 4 * policies
    for part in (part.model for part in independent_parts(model)):
        states, actions = part.n_states, part.n_actions
        outcomes = Dynamics.of(part, float, Objective()).likelihood.shape[0]
        if "A" in settings.learn:
            outcomes = part.n_outcomes
        branches = actions
        if settings.planner == "sophisticated":
            branches *= int(min(outcomes, 1 / max(settings.prune_outcomes, 1 / MAX_NODES)))
        nodes = tree_nodes(branches, horizon)
        check_size(
            nodes, MAX_NODES, "beliefs in the search tree", "shorten the horizon, or raise prune_outcomes"
        )
        learned = states * (outcomes * ("A" in settings.learn) + states * actions * ("B" in settings.learn))
        check_size(learned, MAX_ENTRIES // 4, "entries in the learned joint A and B", "learn a smaller model")
        width = actions * (states + outcomes)
        tensors = sum(table.size for table in (*part.likelihoods, *part.transitions))
        planning += nodes * width
        learning += _LEARNING * learned
        entries += 4 * (tensors + learned) + 3 * min(nodes, horizon * chunk_columns(width)) * width
    return PlanSize(horizon, policies, 8 * entries, planning, learning)
