"""Draw the AIDE study's figures."""

from pathlib import Path

from efeflow.figures import aide, aide_case
from efeflow.figures.style import save_figures
from efeflow.pipeline.tables import read_table


def draw(
    corpus: Path,
    trials: Path,
    summary: Path,
    sweeps: Path,
    figures: list[Path],
    score_name: str,
    synthetic: bool,
) -> None:
    """A synthetic corpus is labelled in every figure."""
    scores, curves = read_table(trials), read_table(sweeps)
    drawn = {
        "comparison": aide.comparison(read_table(summary)),
        "planning_horizon": aide.sweep(curves[curves["setting"] == "planning_horizon"], "Planning horizon H"),
        "policy_count": aide.sweep(curves[curves["setting"] == "count"], "Candidate policies J"),
        "calibration": aide.calibration(scores),
        "case": aide_case.turning_point(read_table(corpus), scores, score_name),
    }
    if synthetic:
        for figure in drawn.values():
            figure.suptitle("Synthetic corpus", x=0.99, ha="right", fontsize=8, style="italic")
    save_figures(drawn, figures)
