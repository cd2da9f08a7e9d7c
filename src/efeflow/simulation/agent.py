"""The agent of the experiments, for a loop of your own."""

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from efeflow.errors import InputError
from efeflow.inference.beliefs import ImpossibleEvidence, as_actions, as_observations
from efeflow.inference.maths import normalise, sample
from efeflow.inference.threads import single_threaded_blas
from efeflow.model.categorical import Model
from efeflow.model.validation import Array, as_count
from efeflow.settings.agent import AgentSettings
from efeflow.settings.checking import checked
from efeflow.simulation.population import Blueprint, Population, StepTerms
from efeflow.simulation.streams import AGENT, Uniforms


class Agent:
    """An agent that believes ``model``. ``options`` are fields of ``AgentSettings``.

    ``counts`` maps learned tensors to the Dirichlet counts to start from, such as another agent's ``counts``.
    Given the same seed and observations, it takes the same actions as in ``simulate``. After each ``act``:

    Attributes:
        surprise: -ln p(observation).
        efe: G of each policy; for the sophisticated planner, of each first action.
        action_probabilities: the distribution from which the action was drawn.
        terms: risk, ambiguity, information gain, utility and novelty of the action, one step ahead.
    """

    surprise: float
    efe: Array
    action_probabilities: Array
    terms: StepTerms

    def __init__(
        self,
        model: Model,
        settings: AgentSettings | None = None,
        *,
        seed: int = 0,
        counts: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        self.settings = checked(AgentSettings, dict(settings or {}) | options, "bad agent settings")
        self._blueprint = Blueprint(model, self.settings, counts=counts)
        self._population = Population(self._blueprint, runs=1)
        self._uniforms = Uniforms([as_count(seed, "seed", least=0)], AGENT)

    def act(self, observation: ArrayLike, *, action: int | None = None) -> int:
        """Update on an outcome index for each modality, plan, and return a joint action.

        ``model.controls(action)`` splits it by factor. Pass ``action`` to make the agent take that one.
        """
        model, population = self._blueprint.model, self._population
        seen = as_observations(model, observation, batched=False)
        forced = None if action is None else as_actions(model, action).reshape(1)
        with single_threaded_blas() as cores:
            try:
                self.surprise = float(population.observe(seen[:, None])[0])
            except ImpossibleEvidence as error:
                raise InputError(
                    f"the observation {seen.tolist()} is impossible under the agent's model and beliefs; "
                    "give the agent some observation_noise, or set impossible to 'ignore'"
                ) from error
            G = population.costs(cores)
            probabilities = self._blueprint.action_probabilities(G)
            drawn = sample(probabilities, next(self._uniforms), axis=0)
            chosen = drawn if forced is None else forced
            self.terms = StepTerms(*np.ravel(population.advance(chosen)).tolist())
        self.efe, self.action_probabilities = G[:, 0], probabilities[:, 0]
        return int(chosen[0])

    def reset(self) -> None:
        """Start a new episode from the prior. What was learned is kept."""
        self._population.reset()

    @property
    def beliefs(self) -> Array:
        """The joint posterior ``[s]`` after the last observation; before the first, the prior."""
        model = self._blueprint.model
        parts = (
            model.over_states(f.posterior.reshape(f.model.num_states), f.part.factors)
            for f in self._population.filters
        )
        return np.asarray(prod(parts))

    @property
    def counts(self) -> dict[str, list[Array]]:
        """The Dirichlet counts of each learned tensor, by modality or factor."""
        return {name: [x[0].copy() for x in tables] for name, tables in self._population.counts().items()}

    @property
    def model(self) -> Model:
        """What the agent now believes: its model, with each learned tensor at its expected value."""
        learned = {name: [normalise(x, axis=0) for x in tables] for name, tables in self.counts.items()}
        return self._blueprint.model.replace(**learned) if learned else self._blueprint.model
