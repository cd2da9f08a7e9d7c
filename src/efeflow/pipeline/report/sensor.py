"""The report's sections on the sensor study, and on catching and revising its wrong models."""

from pathlib import Path

import pandas as pd

from efeflow.pipeline.report.blocks import (
    MISSING,
    Block,
    Note,
    Section,
    Table,
    contrast_table,
    interval_table,
    picture,
)
from efeflow.pipeline.report.captions import captions
from efeflow.pipeline.report.meta_pragmatic import (
    HEADINGS,
    OWN_DESIGN,
    PRINTED_CONTRASTS,
    beside_paper,
    means_of,
)
from efeflow.pipeline.tables import read_table
from efeflow.settings.config import Config
from efeflow.settings.sensor import SensorSettings

METRICS = HEADINGS | {"observations": "observations"}


def sections(results: Path, config: Config) -> list[Section]:
    """The paper's study, then what goes beyond it."""
    assert config.sensor is not None
    return [_study(results / "sensor", config.sensor), _criticism(results / "sensor", config.sensor)]


def _study(folder: Path, settings: SensorSettings) -> Section:
    summary, contrasts = read_table(folder / "summary.parquet"), read_table(folder / "contrasts.parquet")
    budgets, residuals = (
        read_table(folder / f"{n}.parquet") for n in ("budgets/summary", "identities/residuals")
    )
    means = means_of(summary)
    accuracy = contrasts[contrasts["metric"] == "accuracy"]
    keys = zip(accuracy["family"], accuracy["strategy"], accuracy["baseline"], strict=True)
    points = contrast_table(accuracy.assign(**100 * accuracy[["mean", "ci_low", "ci_high"]]))
    points.insert(0, "family", accuracy["family"].to_numpy())
    points["paper"] = [PRINTED_CONTRASTS.get(key, MISSING) for key in keys]
    return Section(
        "Sensor study",
        "What do true, learned or false reliabilities, and reading more sensors, do to prediction?",
        f"{settings.seeds} seeds of {settings.trials} trials. Sensors with reliabilities "
        f"{', '.join(f'{r:g}' for r in settings.reliabilities)} report a binary state. Every strategy reads "
        f"the first {settings.initial}; adaptive reads on up to a posterior of {settings.threshold:g}.",
        f"Accuracy is {means['metadata', 'accuracy']:.1%} with true metadata, "
        f"{means['misleading', 'accuracy']:.1%} with the misleading metadata, and "
        f"{means['adaptive', 'accuracy']:.1%} with adaptive sensing, which reads "
        f"{means['adaptive', 'observations']:.2f} sensors a trial.",
        [
            Table(
                "sensor_paper", f"Beside table 11.6.2. {OWN_DESIGN}", beside_paper(summary, "observations")
            ),
            Table("sensor_summary", "Means over seeds, with intervals.", interval_table(summary, METRICS)),
            Table(
                "sensor_contrasts",
                "Differences in accuracy, in points. The primary rows are the paper's H1 to H3.",
                points.drop(columns="metric"),
            ),
            Table(
                "sensor_budgets",
                "At adaptive's budget: its counts dealt to random trials (shuffled), spread evenly (even), "
                "and spread evenly with the best sensors read first.",
                interval_table(budgets, METRICS),
            ),
            *(picture(folder, "sensor", name) for name in captions("sensor") if name != "criticism"),
            Note(
                f"The free-energy identities hold to {residuals['residual'].abs().max():.1e} in "
                f"{len(residuals)} checks on {settings.identities.models} random models."
            ),
        ],
    )


def _criticism(folder: Path, settings: SensorSettings) -> Section:
    places = {"base design": folder} | {name: folder / "worlds" / name for name in settings.worlds}

    def gathered(name: str) -> pd.DataFrame:
        tables = {world: read_table(place / f"{name}.parquet") for world, place in places.items()}
        return pd.concat(tables, names=["world", None]).reset_index("world")

    detection, ledger, scores = map(
        gathered, ("criticism/detection", "revision/ledger", "revision/replicates")
    )
    matched = detection[detection["sample"] == "matched"].drop(columns=["world", "sample", "median_delay"])
    accuracy = scores[scores["metric"] == "accuracy"].groupby(["world", "strategy"])["value"].mean()
    table = detection[detection["sample"] == "study"].drop(columns=["sample", "runs"])
    table = table.join(ledger.groupby(["world", "strategy"])["accepted"].mean(), on=["world", "strategy"])
    keys = list(zip(table["world"], table["strategy"], strict=True))
    table["accuracy before"] = [accuracy[key] for key in keys]
    table["accuracy after"] = [accuracy[world, f"{name}_revised"] for world, name in keys]
    misled = table[table["strategy"] == "misleading"].iloc[0]
    caveats = ledger.groupby(["world", "caveat"], sort=False).size().reset_index(name="candidates")

    blocks: list[Block] = [
        picture(folder, "sensor", "criticism"),
        Table(
            "sensor_criticism",
            "The share of seeds with an alarm, the median delay in trials (if over half had one), the share "
            "of revisions accepted, and test accuracy.",
            table.rename(columns=lambda column: column.replace("_", " ")),
        ),
        Table(
            "sensor_false_alarms",
            "False alarms, in runs where the model is right.",
            matched.rename(columns={"alarm_rate": "alarm rate"}),
        ),
        Table("sensor_identification", "How far unlabelled reports identify the reliabilities.", caveats),
    ]
    if settings.worlds:
        worlds = interval_table(gathered("summary"), ["accuracy"], columns="world")
        blocks.append(Table("sensor_worlds", "Accuracy of the unrevised strategies in each world.", worlds))
    criticism = settings.criticism
    return Section(
        "Sensor study: criticism and revision",
        "Can a wrong model be caught and repaired from the sensors' disagreement alone?",
        f"Each model is tested trial by trial, with at most a {criticism.alpha:.1%} chance of a false alarm. "
        f"A candidate is fitted to {criticism.refit_trials} separate unlabelled trials of all sensors, and "
        f"replaces the model only if it predicts {criticism.held_out_trials} further ones better.",
        f"The misleading metadata is caught on {misled['alarm_rate']:.0%} of seeds, with at most "
        f"{matched['alarm_rate'].max():.1%} false alarms in matched runs, and revision takes accuracy from "
        f"{misled['accuracy before']:.1%} to {misled['accuracy after']:.1%} "
        f"(true metadata: {accuracy['base design', 'metadata']:.1%}).",
        blocks,
    )
