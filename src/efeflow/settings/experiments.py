"""Settings of an experiment: named agents, a world, and a grid of conditions."""

import re
from math import prod
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    SerializerFunctionWrapHandler,
    Tag,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_serializer,
    model_validator,
)

from efeflow.settings.agent import AgentSettings
from efeflow.settings.base import InputFile, Named, Probability, Seed, Settings, UserCode
from efeflow.settings.merging import merged

MAX_CELLS = 1000
MAX_TRIALS = 200_000_000
WORLD_NOISE = ("world_observation_noise", "world_transition_noise")
# The default agents of a model with actions, and of one without. An agent of the same name starts from these.
ACTING: dict[str, dict[str, Any]] = {
    "efe": {},
    "preference_only": {"objective": "preference"},
    "information_only": {"objective": "information"},
    "random": {"objective": "random"},
}
WATCHING: dict[str, dict[str, Any]] = {
    "filter": {},
    "memoryless": {"transition_noise": 1},
    "blind": {"observation_noise": 1},
}
_FIRST_BLOCK, _LARGEST_BLOCK = 30, 3840
Metric = Literal["utility", "accuracy", "brier", "log_loss", "surprise", "information_gain"]
EXPERIMENT_FIGURES = {
    "tensors": "The model: likelihoods A, transitions B, preferences C and priors D.",
    "comparison": "Each agent's mean over the seeds, with its bootstrap interval.",
    "sweep": "The agents over the grid of conditions, with bootstrap intervals.",
    "beliefs": "Each agent's posterior at the start of the first seed. Vertical lines part the episodes.",
    "efe_terms": "The chosen action's expected free energy terms, one step ahead, with standard errors.",
    "learning": "Performance over time, with standard errors over the seeds (at most the first 1,000).",
    "criticism": "Runs in which the sequential test has rejected the agent's predicted observations.",
}


class ExperimentAgent(AgentSettings):
    """An agent in an experiment. A setting that it gives itself is not swept."""

    model: InputFile | None = None
    """This agent's own model, with the same outcomes and actions. Default: the experiment's."""
    impossible: Literal["error", "ignore"] = "ignore"
    """What to do with an outcome that the agent ruled out: stop the run, or count it and leave it unused."""

    def own(self) -> dict[str, Any]:
        """The settings that were given, as opposed to left at their defaults."""
        return {name: value for name, value in self if name in self.model_fields_set}

    @model_serializer(mode="wrap")
    def _as_given(self, dump: SerializerFunctionWrapHandler) -> Any:
        return {name: value for name, value in dump(self).items() if name in self.model_fields_set}


def _world_kind(value: Any) -> str:
    """Code is `file.py:Name`, `package.module:Name` or `package.module.Name`; the rest are model files."""
    is_code = isinstance(value, str) and re.fullmatch(
        r"(?!bundled:).+:[^\W\d]\w*|(\w+\.)+[A-Z]\w*[a-z]\w*", value
    )
    return "[code]" if is_code or isinstance(value, UserCode) else "[file]"


World = Annotated[
    Annotated[InputFile, Tag("[file]")] | Annotated[UserCode, Tag("[code]")], Discriminator(_world_kind)
]
Values = Annotated[
    list[Any], Field(min_length=1), BeforeValidator(lambda v: v if isinstance(v, list) else [v])
]


class Experiment(Settings):
    """Closed-loop runs of named agents, which all meet the same random numbers on each seed."""

    model: InputFile
    """A GNN or .npz file. Its preferences score every agent."""
    world: World | None = None
    """Another model file, or a class of yours as `file.py:Name` or `module:Name`. Default: the model."""
    world_observation_noise: Probability = 0.0
    """The probability that the world draws an outcome uniformly, unknown to the agents."""
    world_transition_noise: Probability = 0.0
    """The probability that the world draws a next state uniformly, unknown to the agents."""
    agents: Named[ExperimentAgent] = Field(default_factory=dict)
    """Default: efe, preference_only, information_only, random; without actions: filter, memoryless, blind."""
    sweep: Named[Values] = Field(default_factory=dict)
    """Lists of values for agent settings and the two world noises. Every combination is run."""
    seeds: int = Field(default=30, ge=1, le=100_000)
    """Independent runs of each agent in each condition."""
    first_seed: Seed = 0
    """The seeds count up from this one."""
    steps: int = Field(default=50, ge=1, le=1_000_000)
    """Observations in each episode; the agent acts after each."""
    episodes: int = Field(default=1, ge=1, le=100_000)
    """Episodes on each seed. The world and the beliefs start afresh; what was learned is kept."""
    baseline: str | None = None
    """The agent that all others are compared with. Default: the first is compared with each other one."""
    metric: Metric | None = None
    """Of the primary contrasts. Default: utility; without preferences, brier; without actions, surprise."""
    alpha: float = Field(default=0.05, ge=0.001, le=0.5)
    """The most probability that a run raises an alarm about a model that is right."""

    @field_validator("agents", mode="before")
    @classmethod
    def _from_presets(cls, agents: Any) -> Any:
        """So that `random: {}` is the random agent, and not a planner under a misleading name."""
        if not isinstance(agents, dict):
            return agents
        return {name: merged((ACTING | WATCHING).get(name), agent) for name, agent in agents.items()}

    @field_validator("sweep")
    @classmethod
    def _valid_values(cls, sweep: dict[str, list[Any]]) -> dict[str, list[Any]]:
        fields = AgentSettings.model_fields | {name: cls.model_fields[name] for name in WORLD_NOISE}
        checked = {}
        for key, values in sweep.items():
            if key not in fields:
                raise ValueError(f"'{key}' cannot be swept; choose from {', '.join(fields)}")
            adapter: TypeAdapter[Any] = TypeAdapter(fields[key].rebuild_annotation())
            try:
                checked[key] = list(dict.fromkeys(adapter.validate_python(value) for value in values))
            except ValidationError as error:
                problem = error.errors()[0]
                raise ValueError(f"{key}: {problem['msg']} (got {problem['input']!r:.40})") from None
            if None in checked[key]:
                raise ValueError(f"{key}: every value must be given")
        return checked

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in WORLD_NOISE:
            if getattr(self, name) and name in self.sweep:
                raise ValueError(f"{name} is both set and swept; keep one")
            if isinstance(self.world, UserCode) and (getattr(self, name) or name in self.sweep):
                raise ValueError(f"{name} needs a model file as the world; a class makes its own noise")
        if self.cells > MAX_CELLS:
            raise ValueError(f"{self.cells:,} agents × conditions is past the limit of {MAX_CELLS:,}")
        if (trials := self.cells * self.seeds * self.episodes * self.steps) > MAX_TRIALS:
            raise ValueError(
                f"{trials:,} steps over all agents, conditions and seeds is past the limit of {MAX_TRIALS:,}"
            )
        return self

    @property
    def cells(self) -> int:
        """The most pairs of an agent and a condition that there can be."""
        return (len(self.agents) or len(ACTING)) * prod(map(len, self.sweep.values()))

    @property
    def seed_blocks(self) -> list[str]:
        """The seeds of each job, as "0-29", "30-59", "60-119" and so on.

        More seeds leave the full blocks as they are. They double in size, since each job has a fixed cost.
        """
        blocks, start = [], 0
        while start < self.seeds:
            end = min(start + min(max(start, _FIRST_BLOCK), _LARGEST_BLOCK), self.seeds)
            blocks.append(f"{self.first_seed + start}-{self.first_seed + end - 1}")
            start = end
        return blocks
