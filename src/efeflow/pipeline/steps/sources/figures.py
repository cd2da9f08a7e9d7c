"""Draw an entry's figures."""

from pathlib import Path

from efeflow.figures.sources import draw_frontier, draw_sources, draw_strategies
from efeflow.figures.style import save_figures
from efeflow.pipeline.tables import read_table


def run(
    summary: Path,
    frontier: Path,
    calibration: Path,
    sources: Path,
    evidence: Path,
    error_price: float,
    alpha: float,
    figures: list[Path],
) -> None:
    """Write the figures of the strategies, the frontier and the sources."""
    means = read_table(summary)
    drawn = {
        "strategies": draw_strategies(means),
        "frontier": draw_frontier(read_table(frontier), means, read_table(calibration), error_price),
        "sources": draw_sources(read_table(sources), read_table(evidence), alpha),
    }
    save_figures(drawn, figures)
