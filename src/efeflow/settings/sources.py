"""Settings of the sources study: one entry for each table of unreliable reports."""

from typing import Annotated

from pydantic import Field

from efeflow.settings.base import InputFile, Seed, Settings

Price = Annotated[float, Field(ge=1e-9, le=1e12)]


class SourceColumns(Settings):
    """The names that the columns have in your files."""

    item: str = "item"
    """What was reported on, in both files."""
    source: str = "source"
    """Who or what reported."""
    report: str = "report"
    """The label that the source gave. A blank is no report."""
    truth: str = "truth"
    """The gold label, in the truth file. A blank is no label."""
    time: str | None = None
    """When the report was made, as a date or a number. Without it, rows are taken to be in order of time."""


class SourceTables(Settings):
    """The data."""

    reports: InputFile
    """A table of item, source and report."""
    truth: InputFile | None = None
    """A table of item and truth, for any share of the items."""
    columns: SourceColumns = SourceColumns()
    """Your names for the columns."""
    classes: tuple[str, ...] | None = Field(default=None, min_length=2)
    """The possible labels. By default, those that some source reported."""


class Prices(Settings):
    """What reports and errors cost, in any one currency. Only their ratio changes what is asked."""

    report: Price = 1.0
    """The price of asking one source about one item."""
    error: Price = 500.0
    """The price of one wrong final label."""


class Splits(Settings):
    """How the strategies are compared."""

    seeds: int | None = Field(default=None, ge=1, le=1000)
    """Random splits of the gold labels. By default 20, falling to 3 for millions of reports."""
    first_seed: Seed = 0
    """The seed of the first split."""
    labelled_fraction: float = Field(default=0.3, ge=0, lt=1)
    """The share of the gold labels that a split learns from. The rest are held out and scored."""
    warm_up: float = Field(default=0.3, gt=0, lt=1)
    """The least share of items, labelled ones included, for which `adaptive` first buys every report."""
    frontier: tuple[Price, ...] = Field(default=(10, 30, 100, 300, 1000, 3000), max_length=50)
    """Further prices of an error, in reports, at which the cost-accuracy frontier is measured."""


class Monitoring(Settings):
    """The tests of whether the model still fits."""

    alpha: float = Field(default=0.05, ge=0.001, le=0.5)
    """Each test's false-alarm rate, and the level at which a revised model must be shown to be better."""
    rehearsals: int = Field(default=100, ge=1, le=10_000)
    """Simulated copies of your data, for each fault, on which false alarms and delays are measured."""


class SourceSet(Splits, SourceTables):
    """One table of reports, and how to study it."""

    prices: Prices = Prices()
    """Prices per report and per error."""
    monitoring: Monitoring = Monitoring()
    """The tests of fit."""

    def part(self, kind: type[Settings]) -> Settings:
        """The settings of one base class alone, so that a job does not depend on the others."""
        return kind(**{name: getattr(self, name) for name in kind.model_fields})
