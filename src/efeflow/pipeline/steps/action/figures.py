"""Draw the action study's figures."""

from pathlib import Path

from efeflow.figures.action import draw_surface
from efeflow.figures.strategies import draw_seed_means
from efeflow.figures.style import save_figures
from efeflow.figures.tensors import draw_tensors
from efeflow.pipeline.model_store import load_models
from efeflow.pipeline.tables import read_table


def run(
    models: Path,
    replicates: Path,
    summary: Path,
    exact: Path,
    cells: Path,
    figures: list[Path],
    reliability: float,
    preference: float,
) -> None:
    """Figures 5 and 11, and this study's part of figure 7."""
    (model,), metrics = load_models(models).values(), ("accuracy", "brier", "log_loss", "inspections")
    drawn = {
        "figure5_actions": draw_seed_means(
            read_table(replicates), read_table(summary), metrics, read_table(exact)
        ),
        "figure7_active_sensing": draw_tensors(model),
        "figure11_surface": draw_surface(read_table(cells), reliability, preference),
    }
    save_figures(drawn, figures)
