"""Settings of the hybrid agent (PlanningEFEMix): its agents and mixer, its worlds, and its study."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from efeflow.settings.base import InputFile, Name, Named, Probability, Seed, Settings, UserCode
from efeflow.settings.merging import merged

Weight = Annotated[float, Field(ge=0, le=1e4)]
SignedWeight = Annotated[float, Field(ge=-1e4, le=1e4)]
Share = Annotated[float, Field(ge=1e-6, le=1e4)]
Fraction = Annotated[float, Field(ge=0, lt=1)]

LEVELS = ("low", "med", "high", "ext")
STANDARD_SCENARIOS = (*LEVELS, "smalllog", "noiseup", "bursts", "taste", "feature", "flipflop")
RESERVED = ("mixer", "mix", "paper_mix", "oracle", "random", "most_popular")
MAX_CLASSES = 32
MAX_DECISIONS_PER_RUN = 200_000


class AgentWeights(Settings):
    """What every agent has: the weights of its four terms, and its share of a mixture."""

    epistemic: Weight = 1.0
    """Weight of what an action is expected to reveal."""
    pragmatic: Weight = 1.0
    """Weight of the expected utility."""
    risk: SignedWeight = 0.0
    """Weight of the risk of an outcome that is not preferred."""
    ambiguity: SignedWeight = 0.0
    """Weight of the uncertainty that the outcome would keep if the class were known."""
    share: Share = 1.0
    """The agent's weight in a mixture before reliability is known. Uniform weighting ignores it."""


class AifSettings(AgentWeights):
    """Deterministic active inference."""

    epistemic: Weight = 2.0
    """Weight of the information gain about the class, and of novelty."""
    novelty: Weight = 0.6
    """Information credited for one unit of standard error in an item's utility."""
    patience: Fraction = 0.7
    """Information that can be used for n more steps counts for 1 - patience^n of its value."""


class PomdpSettings(AgentWeights):
    """Look-ahead in belief space."""

    depth: int = Field(default=2, ge=1, le=3)
    """Observations looked ahead before the planner commits to an item."""
    discount: Fraction = 0.88
    """Discount of each later step."""
    novelty: Weight = 1.2
    """Utility credited for one unit of standard error in an item's utility."""


class ContrastiveSettings(AgentWeights):
    """An InfoNCE encoder of the recent history, with a policy on it."""

    epistemic: Weight = 0.5
    """Weight of its doubt about the class."""
    risk: SignedWeight = -0.2
    """Weight of the chance of a dislike."""
    ambiguity: SignedWeight = 0.1
    """Weight of the entropy of its assignment to classes."""
    share: Share = 0.1
    """Its weight in a mixture before reliability is known."""
    decay: Fraction = 0.9
    """Weight of an observation one step older."""
    embedding: int = Field(default=8, ge=1, le=64)
    """Size of the embedding."""
    updates: int = Field(default=48, ge=1, le=5000)
    """Minibatch updates on the calibration log."""
    learning_rate: float = Field(default=0.06, gt=0, le=1)
    """Adam's step on the calibration log."""
    online_rate: float = Field(default=0.03, ge=0, le=1)
    """Gradient step after each user, towards the classes that the shared encoder infers in hindsight."""


class RlSettings(AgentWeights):
    """Linear Q-learning on the shared belief."""

    risk: SignedWeight = 0.15
    """Weight of the chance of a dislike."""
    share: Share = 0.1
    """Its weight in a mixture before reliability is known."""
    learning_rate: float = Field(default=0.02, ge=0, le=1)
    """Step of the reward and error estimates."""
    value_rate: float = Field(default=0.3, ge=0, le=1)
    """Step of the temporal-difference estimate of what follows an action."""
    discount: Fraction = 0.7
    """Discount of each later step."""


class CustomSettings(AgentWeights):
    """A user's agent."""

    code: UserCode
    """A subclass of `efeflow.hybrid.protocol.Member`, as `package.module:Name` or `file.py:Name`."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Anything else that the agent wants to know."""


class Agents(Settings):
    """The agents of a strategy. One that is left out or `null` takes no part."""

    aif: AifSettings | None = None
    """Deterministic active inference."""
    pomdp: PomdpSettings | None = None
    """The belief-space planner."""
    contrastive: ContrastiveSettings | None = None
    """The contrastive agent."""
    rl: RlSettings | None = None
    """The model-free agent."""
    custom: Named[CustomSettings] = Field(default_factory=dict)
    """Users' agents, by name."""

    def present(self) -> dict[str, AgentWeights]:
        """The agents that take part, by name."""
        return {name: agent for name, agent in self if isinstance(agent, AgentWeights)} | self.custom

    @model_validator(mode="after")
    def _check(self) -> Self:
        if taken := sorted(self.custom.keys() & {*type(self).model_fields, *RESERVED}):
            raise ValueError(f"the name {taken[0]!r} is taken: give your agent another")
        if not self.present():
            raise ValueError("a strategy needs at least one agent")
        return self


class StaticSettings(Settings):
    """The encoder that trusts the calibration log for ever."""

    pseudo_counts: float = Field(default=5.0, ge=0.01, le=1e4)
    """Shrinkage of each count table towards its overall mean."""
    tempering: float = Field(default=0.5, gt=0, le=1)
    """Power to which the features' likelihood is raised."""


class AdaptiveSettings(Settings):
    """The encoder that keeps learning, and averages over noise levels and kinds of change."""

    tempering: float = Field(default=0.85, gt=0, le=1)
    """Power to which the features' likelihood is raised."""
    remap: float = Field(default=0.001, ge=1e-5, le=0.5)
    """Chance, before each user, that what has been learned of a class's change no longer holds."""
    memory: Probability = 0.999
    """Share of the evidence gathered in deployment that is kept from one user to the next."""


class Strategy(Settings):
    """An encoder, agents, and the rule that mixes them. The defaults are those of `mix`."""

    based_on: Name | None = None
    """Another strategy, whose settings apply wherever this one gives none. Dropping it drops this one."""
    encoder: Literal["adaptive", "static", "oracle"] = "adaptive"
    """The shared state encoder. `oracle` is told the true tables and the current regime."""
    static: StaticSettings = StaticSettings()
    """Applies to the static encoder."""
    adaptive: AdaptiveSettings = AdaptiveSettings()
    """Applies to the adaptive encoder."""
    agents: Agents = Agents(
        aif=AifSettings(), pomdp=PomdpSettings(), contrastive=ContrastiveSettings(), rl=RlSettings()
    )
    """A single agent is a strategy with one entry here."""
    normalise: Literal["none", "zscore"] = "none"
    """`zscore` centres each agent's scores over the actions and divides them by their spread."""
    weighting: Literal["adaptive", "uniform"] = "adaptive"
    """`adaptive` weights are softmax(ln share - eta U), with U an agent's running log loss on likes."""
    eta: Weight = 30.0
    """Sensitivity of adaptive weights to the log loss."""
    reliability_rate: float = Field(default=0.01, gt=0, le=1)
    """Step of the running log loss."""
    gate: Fraction = 0.02
    """An agent whose adaptive weight is below this is skipped. The heaviest agent never is."""
    alpha: Probability = 0.01
    """Learning rate of the bias memory."""
    beta: Weight = 0.25
    """Weight of the bias memory; 0 switches it off."""
    choice: Literal["softmax", "greedy"] = "softmax"
    """Sample from softmax(-gamma G), or take the least G."""
    gamma: Weight = 128.0
    """Inverse temperature of the softmax."""


class World(Settings):
    """The size of a simulated population."""

    users: int = Field(default=60, ge=1, le=10_000)
    """Users in one run."""
    steps: int = Field(default=25, ge=2, le=200)
    """Steps of each user's visit."""
    classes: int = Field(default=6, ge=2, le=MAX_CLASSES)
    """Hidden preference classes."""
    items: int = Field(default=12, ge=2, le=200)
    """Items. Class k likes item k most and item `classes` + k next."""
    questions: int = Field(default=4, ge=0, le=20)
    """Questions that can be asked instead of recommending."""
    answers: int = Field(default=3, ge=2, le=8)
    """Answers to each question."""
    features: int = Field(default=8, ge=0, le=64)
    """Features seen before each action."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.items < self.classes:
            raise ValueError("each class needs its own favourite, so `items` must be at least `classes`")
        if self.users * self.steps > MAX_DECISIONS_PER_RUN:
            raise ValueError(f"users x steps may be at most {MAX_DECISIONS_PER_RUN}")
        return self


Shift = Literal["taste", "feature", "answer", "new_taste", "new_feature"]


class Phase(Settings):
    """A state of the deployed world."""

    noise: Probability | None = None
    """The noise level; by default that of the calibration log."""
    shifts: tuple[Shift, ...] = ()
    """`taste`, `feature` and `answer` rotate that table among the shifted classes; `new_` redraws it."""


class Scenario(Settings):
    """How the agents are calibrated, and what they meet afterwards."""

    noise: Probability = 0.2
    """The noise level e of the calibration log."""
    log_users: int = Field(default=160, ge=1, le=5000)
    """Users in the calibration log."""
    phases: tuple[Phase, ...] = Field(default=(Phase(),), min_length=1, max_length=20)
    """The deployed world goes round these."""
    period: int = Field(default=10, ge=1, le=10_000)
    """Users in each phase."""
    shifted_classes: int = Field(default=3, ge=2, le=MAX_CLASSES)
    """Classes that a shift affects, or all of them if there are fewer."""
    stochastic_response: bool = True
    """The like logit is divided by 1 + e."""
    label_corruption: bool = True
    """With probability e a response or answer is replaced by a uniform one."""
    feature_perturbation: bool = True
    """The features' standard deviation is 1 + 4e instead of 1."""
    state_mismatch: bool = True
    """With probability e/2 the next class emits the observation."""
    drift: Probability = 0.04
    """Chance at each step that the class is redrawn; 0 switches drift off."""
    delay: int = Field(default=2, ge=0, le=50)
    """Steps by which a like or dislike is late; 0 switches delay off."""


class OtherWorld(Settings):
    """A further world, in which strategies run as they are."""

    world: World = World()
    """Its size."""
    scenarios: Named[Scenario] = Field(min_length=1)
    """Its scenarios."""
    strategies: tuple[Name, ...] = ("aif", "paper_mix", "aif_learning", "mix", "oracle")
    """Those of `hybrid.strategies` to run, where they are switched on."""


class Replay(Settings):
    """How a ratings table is replayed."""

    picks: int = Field(default=10, ge=1, le=200)
    """Items recommended to each held-out user, without repeats."""
    splits: int = Field(default=10, ge=1, le=1000)
    """Random splits of the users, which take the place of seeds."""
    train_fraction: float = Field(default=0.5, gt=0, lt=1)
    """Share of the users that the agents learn from."""
    train_users: int = Field(default=5000, ge=1, le=50_000)
    """At most this many of them are used."""
    items: int = Field(default=200, ge=2, le=5000)
    """Only this many of the most-rated items take part."""
    classes: int = Field(default=3, ge=2, le=MAX_CLASSES)
    """Latent classes of users."""
    factors: int = Field(default=20, ge=1, le=32)
    """Continuous taste dimensions within each class."""


class Ratings(Replay):
    """A ratings table: a path, or these keys."""

    file: InputFile
    """A table with the columns user, item and rating."""
    columns: dict[Literal["user", "item", "rating"], str] = Field(default_factory=dict)
    """Your names for those columns."""

    @model_validator(mode="before")
    @classmethod
    def _from_file(cls, value: Any) -> Any:
        is_file = isinstance(value, str) or (isinstance(value, dict) and "path" in value)
        return {"file": value} if is_file else value


class Search(Settings):
    """What is tuned in one strategy."""

    settings: tuple[str, ...] = Field(min_length=1)
    """Keys of `grids`, in the order in which they are tried."""
    members: tuple[Name, ...] = ()
    """For a mixture, the tuned single agents whose settings it takes over."""


class Tuning(Settings):
    """The search behind the shipped settings: target `hybrid_tune`, which no other target needs."""

    first_seed: Seed = 1000
    """The first tuning seed. Tuning refuses to run on a seed of the study."""
    seeds: int = Field(default=12, ge=1, le=1000)
    """Seeds of each evaluation, over all scenarios."""
    budget: int = Field(default=24, ge=1, le=10_000)
    """Evaluations that each strategy may spend."""
    strategies: Named[Search] = Field(default_factory=dict)
    """The strategies to tune."""
    grids: dict[str, Annotated[tuple[float | str, ...], Field(min_length=1)]] = Field(default_factory=dict)
    """Values to try for each dotted setting of a strategy. The search starts from the first."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, search in self.strategies.items():
            if unknown := [path for path in search.settings if path not in self.grids]:
                raise ValueError(f"{name} is to tune {unknown[0]}, for which there is no grid")
        return self


class Design(NamedTuple):
    """What one folder of results compares."""

    world: World
    scenarios: dict[str, Scenario]
    strategies: list[str]


class HybridSettings(Settings):
    """The study of the hybrid agent."""

    seeds: int = Field(default=30, ge=1, le=10_000)
    """Worlds drawn for each scenario."""
    first_seed: Seed = 0
    """The seeds are consecutive from here."""
    world: World = World()
    """The size of the world."""
    scenarios: Named[Scenario] = Field(default_factory=dict)
    """The ten standard scenarios go to results/hybrid/, and any other to results/hybrid/scenarios/NAME/."""
    strategies: Named[Strategy] = Field(default_factory=dict)
    """What is compared."""
    worlds: Named[OtherWorld] = Field(default_factory=dict)
    """Further worlds, each in results/hybrid/worlds/NAME/."""
    ratings: Named[Ratings] = Field(default_factory=dict)
    """Ratings tables to replay, each in results/hybrid/ratings/NAME/."""
    explained: int = Field(default=6, ge=1, le=24)
    """Decisions of `mix` to explain."""
    tuning: Tuning = Tuning()
    """The search for settings."""

    @field_validator("strategies", mode="before")
    @classmethod
    def _inherit(cls, written: Any) -> Any:
        return (
            {name: _filled_in(written, name, ()) for name in written}
            if isinstance(written, dict)
            else written
        )

    def designs(self) -> dict[str, Design]:
        """By folder below results/hybrid: the standard scenarios, each other one, and each further world."""
        everyone = list(self.strategies)
        standard = {name: self.scenarios[name] for name in STANDARD_SCENARIOS if name in self.scenarios}
        designs = {"": Design(self.world, standard, everyone)}
        for name, scenario in self.scenarios.items():
            if name not in standard:
                designs[f"/scenarios/{name}"] = Design(self.world, {name: scenario}, everyone)
        for name, other in self.worlds.items():
            chosen = [strategy for strategy in everyone if strategy in other.strategies]
            designs[f"/worlds/{name}"] = Design(other.world, other.scenarios, chosen)
        return {
            folder: design for folder, design in designs.items() if design.scenarios and design.strategies
        }

    def levels(self) -> dict[str, float]:
        """The noise of each scenario of the noise sweep, if there is a sweep."""
        levels = {name: self.scenarios[name].noise for name in LEVELS if name in self.scenarios}
        return levels if len(set(levels.values())) > 1 and self.strategies else {}

    def explained_scenario(self) -> str | None:
        """Where decisions of `mix` are sampled, if it runs at all."""
        return next(
            (n for n in ("med", *self.scenarios) if n in self.scenarios and "mix" in self.strategies), None
        )

    def replayed(self) -> dict[str, Strategy]:
        """What a ratings table is replayed with: each agent of `mix` alone, `paper_mix` and `mix`."""
        mix = self.strategies.get("mix", Strategy())
        alone = {}
        for name, agent in mix.agents.present().items():
            agents = Agents.model_validate(
                {"custom": {name: agent}} if name in mix.agents.custom else {name: agent}
            )
            alone[name] = mix.model_copy(update={"agents": agents, "choice": "greedy"})
        paper = {"paper_mix": self.strategies["paper_mix"]} if "paper_mix" in self.strategies else {}
        return alone | paper | {"mix": mix}


def _filled_in(written: dict[str, Any], name: str, children: tuple[str, ...]) -> Any:
    """A strategy as written, over what it is based on."""
    own = written[name]
    parent = own.get("based_on") if isinstance(own, dict) else None
    if not isinstance(parent, str):
        return own
    if parent not in written:
        raise ValueError(f"{name} is based on {parent}, which is not among the strategies")
    if parent in (*children, name):
        raise ValueError(f"{name} is based on itself")
    inherited = _filled_in(written, parent, (*children, name))
    return merged(inherited, own) if isinstance(inherited, dict) else None
