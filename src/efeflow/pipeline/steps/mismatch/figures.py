"""Draw the mismatch study's figures."""

from pathlib import Path

from efeflow.figures.action import draw_mismatch
from efeflow.figures.criticism import draw_detection
from efeflow.figures.style import save_figures
from efeflow.pipeline.tables import read_table


def run(
    replicates: Path, calibration: Path, detection: Path, ledger: Path, figures: list[Path], assumed: float
) -> None:
    """Figure 6, and what criticism and revision add to it."""
    drawn = {
        "figure6_mismatch": draw_mismatch(read_table(replicates), read_table(calibration), assumed),
        "criticism": draw_detection(read_table(detection), read_table(ledger), assumed),
    }
    save_figures(drawn, figures)
