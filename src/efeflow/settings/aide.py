"""Settings of the AIDE study: the corpora, each stage of the model, and the comparison."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from efeflow.settings.base import InputFile, Named, Seed, Settings

Horizon = Annotated[int, Field(ge=1, le=1000)]
PolicyCount = Annotated[int, Field(ge=1, le=100)]
Epochs = Annotated[int, Field(ge=1, le=10_000)]
Rate = Annotated[float, Field(gt=0, le=1)]
BatchSize = Annotated[int, Field(ge=2, le=65_536)]
Tokens = Annotated[int, Field(ge=8, le=512)]


class Columns(Settings):
    """What the columns are called in your file."""

    entity: str = "entity"
    """Who or what a record is about."""
    time: str = "time"
    """A date or a number that orders an entity's records."""
    text: str = "text"
    """The record."""
    score: str = "score"
    """Optional: the quantity whose trend is forecast."""
    reference: str = "reference"
    """Optional: a report written at that time, to learn from and to score against."""


class Outlook(Settings):
    """What is forecast."""

    horizon: Horizon = 4
    """How many records ahead the outlook looks."""
    flat_below: float | None = Field(default=None, gt=0)
    """A smaller change of score counts as flat. `null`: half the training changes' standard deviation."""


class Preference(Settings):
    """The preferred change of score per record, a Gaussian. It steers the wording, never the forecast."""

    fit_to: Literal["all", "rising", "falling"] = "all"
    """Which of the training changes are desirable, and so fitted."""
    mean: float | None = None
    """Sets the mean, in units of the score, in place of the fitted one."""
    sd: float | None = Field(default=None, gt=0)
    """Sets the standard deviation likewise."""


class Corpus(Outlook):
    """One table of records."""

    records: InputFile
    """A table with entity, time, text, and optionally score and reference."""
    split: InputFile | None = None
    """JSON with the lists `train`, `val` and `test` of entities. `null`: 70/15/15 at random."""
    columns: Columns = Columns()
    """Your names for the columns."""
    min_records: int = Field(default=2, ge=1, le=10_000)
    """Entities with fewer usable records are excluded from the study."""
    score_name: str = Field(default="score", min_length=1, max_length=80)
    """What templated sentences call the score."""
    preference: Preference = Preference()
    """The preference model."""
    synthetic: bool = False
    """Label the corpus as synthetic wherever it is shown."""

    @property
    def outlook(self) -> Outlook:
        """The part of these settings that defines the forecast."""
        return Outlook(horizon=self.horizon, flat_below=self.flat_below)


class Training(Settings):
    """How one stage is trained."""

    epochs: Epochs = 30
    """The most passes over the data. The learning rate decays to zero over them."""
    patience: Epochs = 5
    """Stop after this many passes without a better validation loss, and keep the best pass."""
    learning_rate: Rate = 0.003
    """AdamW's peak step size."""
    batch_size: BatchSize = 128
    """Records in each step."""
    refit: bool = False
    """Train again on training and validation entities together, for the best number of passes."""


class Augmentation(Training):
    """The variational autoencoder that rewrites records (Algorithm 1)."""

    texts: int = Field(default=512, ge=1, le=1_000_000)
    """The most training records that are rewritten."""
    replaced: float = Field(default=0.15, gt=0, le=1)
    """The share of a record's content words that are drawn anew."""
    min_similarity: float = Field(default=0.85, ge=0, le=1)
    """A rewrite is kept only if its embedding has this cosine with the original's."""


class Encoder(Training):
    """The sentence encoder and its contrastive fine-tuning (Algorithm 1)."""

    pretrained: str = Field(default="sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    """A BERT-like model: its name on the Hugging Face hub, or a folder."""
    max_tokens: Tokens = 128
    """Each record is cut to this length."""
    tuned_layers: int = Field(default=1, ge=1, le=48)
    """How many of the top layers are fine-tuned."""
    temperature: float = Field(default=0.1, gt=0, le=10)
    """The temperature of the contrastive loss."""
    epochs: Epochs = 1
    learning_rate: Rate = 1e-4
    batch_size: BatchSize = 32


class Dynamics(Training):
    """The state-space model (Algorithm 2)."""

    state_size: int = Field(default=16, ge=2, le=512)
    """Dimensions of the latent state."""
    members: int = Field(default=5, ge=1, le=50)
    """Bootstrapped transition models; their spread is the parameter uncertainty."""
    epochs: Epochs = 30
    patience: Epochs = 15
    learning_rate: Rate = 0.01
    batch_size: BatchSize = 256
    refit: bool = True


class Policies(Settings):
    """Policy evaluation by expected free energy (Algorithm 3)."""

    count: PolicyCount = 4
    """J: candidate policies, each a choice of the evidence to trust."""
    planning_horizon: Horizon | None = None
    """H: steps of each rollout, at least the corpus's `horizon`. `null`: that horizon."""
    rollouts: int = Field(default=100, ge=1, le=10_000)
    """M: Monte Carlo rollouts for each policy."""


class Diffusion(Training):
    """The latent diffusion model that plans a report (Algorithm 3)."""

    width: int = Field(default=128, ge=8, le=2048)
    """Width of the residual denoiser."""
    epochs: Epochs = 100
    patience: Epochs = 30
    refit: bool = True


class Decoder(Training):
    """The pretrained decoder. TRANS-SEQ is trained with the same settings."""

    pretrained: str = Field(default="google/flan-t5-small", min_length=1)
    """A T5 model: its name on the Hugging Face hub, or a folder."""
    source_tokens: Tokens = 96
    """How much of the history it reads, newest record first."""
    target_tokens: Tokens = 80
    """Each reference is cut to this length."""
    epochs: Epochs = 3
    patience: Epochs = 1
    learning_rate: Rate = 0.001
    batch_size: BatchSize = 16


class Writing(Settings):
    """How a report is chosen."""

    drafts: int = Field(default=12, ge=1, le=24)
    """Latents decoded for the forecast's direction. A third as many again state no direction."""
    hedge_below: float = Field(default=0.6, ge=0, le=1)
    """A report hedges when its direction has a lower probability than this."""


class Sweeps(Settings):
    """Sensitivity analyses, one setting at a time."""

    planning_horizon: tuple[Horizon, ...] = Field(default=(1, 2, 4, 8, 16), max_length=20)
    """Values of H."""
    count: tuple[PolicyCount, ...] = Field(default=(1, 2, 4, 8), max_length=20)
    """Values of J."""


class CrossValidation(Settings):
    """Grouped cross-validation over the entities outside the test set."""

    folds: int = Field(default=5, ge=2, le=20)
    """Each fold trains everything afresh."""
    reports: bool = False
    """Also write and score every strategy's reports, which costs a whole study for each fold."""


class HumanAssessment(Settings):
    """Blinded rating sheets."""

    raters: int = Field(default=3, ge=1, le=100)
    """How many sheets are written."""
    cases: int = Field(default=12, ge=1, le=10_000)
    """Test records on each sheet, stratified by the realised trend."""
    filled: Named[tuple[InputFile, ...]] = Field(default_factory=dict)
    """For each corpus, the sheets that came back: one file for each rater."""


class Compute(Settings):
    """Where the models run. CUDA is used whenever a job can see it."""

    gpu: bool = False
    """Ask the scheduler for a GPU for the heavy rules."""
    threads: int = Field(default=1, ge=1, le=256)
    """Threads of each torch job. Results depend on it in their last digits, and never on `--cores`."""


class Split(Settings):
    """The content of a `split` file."""

    train: list[str]
    val: list[str]
    test: list[str]


class Job(Settings):
    """What the rules tell each torch job."""

    seed: Seed
    threads: int
    checkpoints: str = ""


class ModelCard(Settings):
    """What a trained model keeps of the config, so that `efeflow assess` writes as the study did."""

    columns: Columns
    score_name: str
    synthetic: bool
    preference: Preference
    policies: Policies
    writing: Writing


class AideSettings(Settings):
    """AIDE: from a history of text records to a forward-looking report."""

    corpora: Named[Corpus] = Field(default_factory=dict)
    """The corpora, each with its own model and comparison in results/aide/NAME."""
    seed: Seed = 0
    """Seed of the split, of training and of the rating sheets."""
    augmentation: Augmentation = Augmentation()
    encoder: Encoder = Encoder()
    dynamics: Dynamics = Dynamics()
    policies: Policies = Policies()
    diffusion: Diffusion = Diffusion()
    decoder: Decoder = Decoder()
    writing: Writing = Writing()
    bertscore_model: str = Field(default="sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    """The model behind BERTScore: its name on the Hugging Face hub, or a folder."""
    bertscore_layer: int = Field(default=6, ge=1, le=48)
    """The layer whose embeddings BERTScore compares."""
    sweeps: Sweeps = Sweeps()
    cross_validation: CrossValidation | None = None
    """`{folds: 5}` switches it on."""
    human: HumanAssessment = HumanAssessment()
    compute: Compute = Compute()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        steps = self.policies.planning_horizon
        for name, corpus in self.corpora.items():
            if steps is not None and steps < corpus.horizon:
                raise ValueError(f"policies.planning_horizon is shorter than the horizon of {name}")
        if unknown := sorted(set(self.human.filled) - set(self.corpora)):
            raise ValueError(f"human.filled names no corpus: {', '.join(unknown)}")
        for file in (file for files in self.human.filled.values() for file in files):
            if file.path.parent.parts[-2:] == ("human", "sheets"):
                raise ValueError(f"copy {file.name} out of the results, where a re-run would overwrite it")
        return self
