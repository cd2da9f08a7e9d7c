"""Draw the sensor study's figures from its tables and stored models."""

from pathlib import Path

from efeflow.figures import sensor
from efeflow.figures.criticism import draw_worlds
from efeflow.figures.strategies import draw_seed_means
from efeflow.figures.style import save_figures
from efeflow.figures.tensors import draw_tensors
from efeflow.pipeline.model_store import load_digests, load_model
from efeflow.pipeline.tables import read_table


def results(
    replicates: Path,
    summary: Path,
    contrasts: Path,
    calibration: Path,
    sweep: Path,
    figures: list[Path],
    threshold: float,
) -> None:
    """Figures 3, 4, 9 and 10."""
    means, metrics = read_table(summary), ("accuracy", "brier", "log_loss", "observations")
    drawn = {
        "figure3_strategies": draw_seed_means(read_table(replicates), means, metrics),
        "figure4_resources": sensor.draw_resources(means, read_table(calibration)),
        "figure9_contrasts": sensor.draw_contrasts(read_table(contrasts)),
        "figure10_thresholds": sensor.draw_thresholds(read_table(sweep), threshold),
    }
    save_figures(drawn, figures)


def models(sensors: Path, controls: Path, decomposition: Path, figures: list[Path]) -> None:
    """Figure 8, and the two parts of figure 7 that are not the action study's."""
    metadata = load_model(sensors, load_digests(sensors)["metadata"])
    names = [f"sensor {k + 1}" for k in range(len(metadata.likelihoods))]
    drawn = {
        "figure7_sensors": draw_tensors(metadata, names, factors=[""]),
        "figure7_stay_switch": draw_tensors(load_model(controls, load_digests(controls)["control"])),
        "figure8_decomposition": sensor.draw_decomposition(read_table(decomposition)),
    }
    save_figures(drawn, figures)


def criticism(
    alarms: list[Path], revisions: list[Path], figures: list[Path], worlds: list[str], trials: int
) -> None:
    """Detection and revision in every world."""
    times, scores = (dict(zip(worlds, map(read_table, paths), strict=True)) for paths in (alarms, revisions))
    save_figures({"criticism": draw_worlds(times, scores, trials)}, figures)
