"""The figures that the meta-pragmatic paper prints, and the tables that set ours beside them."""

from collections.abc import Mapping

import pandas as pd

from efeflow.pipeline.report.blocks import MISSING, number

# Tables 11.6.2 and 11.6.3: accuracy in percent, Brier loss, log loss, and sensing per trial.
PRINTED = {
    "fixed": ("76.36", "0.1781", "0.5519", "3.000"),
    "metadata": ("84.68", "0.1235", "0.4051", "3.000"),
    "adaptive": ("90.34", "0.0812", "0.2896", "3.892"),
    "learned": ("84.68", "0.1258", "0.4114", "3.000"),
    "misleading": ("54.12", "0.3306", "1.1861", "3.000"),
    "fixed_four": ("86.75", "0.0924", "0.3017", "4.000"),
    "fixed_five": ("90.74", "0.0708", "0.2361", "5.000"),
    "sampled_efe": ("71.23", "0.1747", "0.5270", "0.617"),
    "always_inspect": ("84.90", "0.1282", "0.4244", "1.000"),
    "always_blind": ("49.97", "0.2500", "0.6931", "0.000"),
}
# Differences in accuracy, in points: table 11.6.2 and section 11.4.1.
PRINTED_CONTRASTS = {
    ("primary", "metadata", "fixed"): "8.325 [7.442, 9.217]",
    ("primary", "adaptive", "metadata"): "5.658 [5.058, 6.267]",
    ("primary", "learned", "fixed"): "8.325 [7.442, 9.217]",
    ("exploratory", "adaptive", "fixed_four"): "3.592 [3.117, 4.042]",
    ("exploratory", "adaptive", "fixed_five"): "−0.400 [−0.650, −0.158]",
}
HEADINGS = {"accuracy": "accuracy", "brier": "Brier loss", "log_loss": "log loss (nats)"}
OWN_DESIGN = "The paper's figures are for its own design, which is the default config."


def beside_paper(summary: pd.DataFrame, cost: str) -> pd.DataFrame:
    """Our means to the paper's digits, each next to the printed one. ``cost`` is the fourth metric."""
    means = means_of(summary)
    table = pd.DataFrame({"strategy": summary["strategy"].unique()})
    columns = (("accuracy", 100, 2), ("brier", 1, 4), ("log_loss", 1, 4), (cost, 1, 3))
    for k, (metric, scale, digits) in enumerate(columns):
        heading = HEADINGS.get(metric, metric)
        ours = [number(scale * means[name, metric], digits) for name in table["strategy"]]
        table[heading + (" (%)" if scale == 100 else "")] = ours
        table[f"paper's {heading}"] = [PRINTED[n][k] if n in PRINTED else MISSING for n in table["strategy"]]
    return table


def means_of(summary: pd.DataFrame) -> Mapping[tuple[str, str], float]:
    """The means by strategy and metric."""
    return dict(summary.set_index(["strategy", "metric"])["mean"])
