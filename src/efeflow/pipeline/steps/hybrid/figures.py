"""Draw the hybrid study's figures from its tables."""

from pathlib import Path

from efeflow.figures import hybrid
from efeflow.figures.style import save_figures
from efeflow.pipeline.tables import read_table


def scenarios(summary: Path, figures: list[Path]) -> None:
    """Utility in each scenario of one design."""
    save_figures({"scenarios": hybrid.draw_scenarios(read_table(summary))}, figures)


def sweep(summary: Path, overall: Path, figures: list[Path], levels: dict[str, float]) -> None:
    """The paper's figures 4 to 6."""
    by_scenario, means = read_table(summary), read_table(overall)
    drawn = {
        "noise": hybrid.draw_noise(by_scenario, levels),
        "degradation": hybrid.draw_degradation(means),
        "ablations": hybrid.draw_ablations(by_scenario, means, levels),
    }
    save_figures(drawn, figures)


def decisions(explanations: Path, traces: Path, figures: list[Path]) -> None:
    """The sampled decisions, term by term."""
    save_figures(
        {"explanations": hybrid.draw_explanations(read_table(explanations), read_table(traces))}, figures
    )
