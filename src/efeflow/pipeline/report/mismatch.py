"""The report's section on the mismatch study."""

from pathlib import Path

from efeflow.pipeline.report.blocks import Note, Section, Table, picture
from efeflow.pipeline.tables import read_table
from efeflow.settings.config import Config


def sections(results: Path, config: Config) -> list[Section]:
    """Exact scores in each world, with the alarms and revisions on sampled trials."""
    folder, settings = results / "mismatch", config.mismatch
    assert settings is not None
    exact, detection, ledger = (
        read_table(folder / f"{name}.parquet")
        for name in ("replicates", "criticism/detection", "revision/ledger")
    )
    brier = exact[exact["metric"] == "brier"].pivot(index="reliability", columns="strategy", values="value")
    watched = detection[detection["watching"] == "contexts"].set_index("reliability")
    study, matched = watched[watched["sample"] == "study"], watched[watched["sample"] == "matched"].iloc[0]
    revised = ledger.groupby("reliability")[["accepted", "log_loss_before", "log_loss_after"]].mean()
    criticism = study[["alarm_rate", "median_delay"]].join(revised).reset_index()
    worst = brier["always_inspect"].idxmax()
    section = Section(
        "Mismatch study",
        "What does exact inference cost when the model is wrong, and how soon does that show?",
        f"An agent assuming reliability {settings.assumed_reliability:g} is scored exactly in {len(brier)} "
        f"worlds. It is also watched on {settings.seeds} seeds of {settings.trials} sampled trials, with the "
        f"context revealed after each forecast.",
        f"At reliability {worst:g}, inspecting has a Brier loss of {brier['always_inspect'][worst]:.4f} "
        f"against {brier['always_blind'][worst]:.4f} for staying blind, and the test raises an alarm on "
        f"{study['alarm_rate'][worst]:.0%} of seeds, with {matched['alarm_rate']:.1%} false alarms in "
        f"{matched['runs']} matched runs.",
        [
            picture(folder, "mismatch", "figure6_mismatch"),
            Table(
                "mismatch_brier",
                "Exact Brier loss. For its own design the paper prints 0.3725 and 0.25 at reliability 0.5.",
                brier.reset_index().rename_axis(columns=None),
            ),
            picture(folder, "mismatch", "criticism"),
            Table(
                "mismatch_criticism",
                "The share of seeds with an alarm, the median delay in trials (if over half had one), the "
                "share of revisions accepted, and the exact log loss of sampled_efe.",
                criticism.rename(columns=lambda column: column.replace("_", " ")),
            ),
            Note(f"The reliability is {detection['caveat'].max()}."),
        ],
    )
    return [section]
