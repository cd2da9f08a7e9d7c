"""How an agent plans, chooses and learns: shared by `efeflow.Agent` and the experiments."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from efeflow.settings.base import Probability, Settings

#: The least and the most that a column of Dirichlet counts may sum to at the start.
CONCENTRATIONS = 1e-12, 1e12


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


class AgentSettings(Settings):
    """One agent. A setting that could have no effect, given the others, is refused."""

    objective: Literal["efe", "preference", "information", "random"] = "efe"
    """Expected free energy, or a baseline: its utility term alone, its information terms alone, or chance."""
    planner: Literal["open_loop", "sophisticated"] = "open_loop"
    """Score fixed sequences of actions, or search a tree in which later actions depend on what is seen."""
    horizon: int | None = Field(default=None, ge=1, le=256)
    """Steps to plan ahead. Default: as many as a time-varying C or an E over policies covers, or else 2."""
    selection: Literal["sample", "argmin"] = "sample"
    """Draw from the posterior over policies, or take the best one, with ties drawn by lot."""
    precision: float = Field(default=16.0, gt=0, le=1e9)
    """γ in q(policy) ∝ E(policy) exp(−γ G)."""
    prune_outcomes: float = Field(default=0.0, ge=0, lt=1)
    """The tree search skips outcomes that are less probable than this. At 0 it is exact."""
    prune_actions: float = Field(default=0.0, ge=0, lt=1)
    """The tree search skips actions whose share of softmax(−G) for one step is less than this."""
    learn: Annotated[tuple[Literal["A", "B", "D"], ...], BeforeValidator(_listed)] = ()
    """The tensors to learn as Dirichlet counts, which are kept from one episode to the next."""
    concentration: float = Field(default=1.0, ge=CONCENTRATIONS[0], le=CONCENTRATIONS[1])
    """The counts in each column at the start: how many observations the model is worth."""
    learning_rate: float = Field(default=1.0, gt=0, le=1e6)
    """The counts that one observation adds."""
    novelty: bool = True
    """Whether plans value what they would teach about a learned A or B."""
    observation_noise: Probability = 0.0
    """The agent assumes that an outcome is drawn uniformly with this probability, whatever the world does."""
    transition_noise: Probability = 0.0
    """The agent assumes that a next state is drawn uniformly with this probability."""
    impossible: Literal["error", "ignore"] = "error"
    """What to do with an outcome that the agent's model and beliefs rule out: stop, or leave it unused."""

    def uses(self, name: str) -> bool:
        """Whether the setting ``name`` has an effect, given the others."""
        plans = self.objective != "random"
        searches = plans and self.planner == "sophisticated"
        curious = self.objective in ("efe", "information")
        return {
            "planner": plans,
            "horizon": plans,
            "selection": plans,
            "precision": plans and self.selection == "sample",
            "prune_outcomes": searches,
            "prune_actions": searches,
            "concentration": bool(self.learn),
            "learning_rate": bool(self.learn),
            "novelty": curious and bool({"A", "B"} & set(self.learn)),
        }.get(name, True)

    @model_validator(mode="after")
    def _every_setting_counts(self) -> Self:
        for name, field in AgentSettings.model_fields.items():
            if getattr(self, name) != field.default and not self.uses(name):
                raise ValueError(
                    f"{name} has no effect with objective={self.objective}, planner={self.planner}, "
                    f"selection={self.selection} and learn={list(self.learn)}"
                )
        return self
