"""A picture of a model's tensors."""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

from efeflow.figures.style import COLOURS, GREY, new_figure, plain
from efeflow.model.categorical import Model
from efeflow.model.gnn.writer import part_names

MAX_PARTS = 4  # modalities, and factors
MAX_CONTROLS = 5
_MAX_NUMBERED_SIDE = 5
_MAX_BARS = 64


def draw_matrix(
    axes: Axes, matrix: np.ndarray, title: str, rows: str, columns: str, numbers: bool = True
) -> AxesImage:
    """A matrix of probabilities on a scale from 0 to 1, with its ``numbers`` if it is small."""
    image = axes.imshow(matrix, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    if numbers and max(matrix.shape) <= _MAX_NUMBERED_SIDE:
        for (row, column), value in np.ndenumerate(matrix):
            colour = "white" if value > 0.6 else "black"
            axes.text(column, row, f"{round(value, 2):g}", ha="center", va="center", color=colour, size=7)
    axes.spines[:].set_visible(True)
    _label(axes, title, columns, rows)
    axes.yaxis.set_major_locator(_whole_numbers())
    return image


def draw_tensors(model: Model, modalities: Sequence[str] = (), factors: Sequence[str] = ()) -> Figure:
    """A panel for each likelihood, transition under a control, preference and prior, and for the habits.

    ``modalities`` and ``factors`` name the parts. The figure says so if there are too many to show.
    """
    modalities = [plain(name) for name in modalities or part_names(model)[0]]
    factors = [plain(name) for name in factors or part_names(model)[1]]

    def states(parents: Sequence[int], word: str) -> str:
        return " × ".join(factors[f] for f in parents) if len(factors) > 1 else word

    panels: list[Callable[[Axes], object]] = []
    for name, a, parents in zip(
        modalities[:MAX_PARTS], model.likelihoods, model.A_dependencies, strict=False
    ):
        labels: dict[str, Any] = {
            "title": f"A {name}",
            "rows": "outcome",
            "columns": states(parents, "state"),
        }
        panels.append(partial(draw_matrix, matrix=a.reshape(len(a), -1), **labels))
    for name, b, parents in zip(factors[:MAX_PARTS], model.transitions, model.B_dependencies, strict=False):
        for control in range(min(b.shape[-1], MAX_CONTROLS)):
            title = f"B {name}".strip() + (f", action {control}" if b.shape[-1] > 1 else "")
            labels = {"title": title, "rows": "next state", "columns": states(parents, "previous state")}
            panels.append(partial(draw_matrix, matrix=b[..., control].reshape(len(b), -1), **labels))
    for name, c in zip(modalities[:MAX_PARTS], model.preferences, strict=False):
        panels.append(partial(_draw_preference, values=c, title=f"C {name}"))
    for name, d in zip(factors[:MAX_PARTS], model.priors, strict=False):
        panels.append(partial(_draw_vector, values=d, title=f"D {name}", x="state", y="probability"))
    if model.E is not None:
        x = "action" if len(model.E) == model.n_actions else "policy"
        panels.append(partial(_draw_vector, values=model.E, title="E", x=x, y="probability"))

    columns = 3 if len(panels) in (5, 6, 9) else 4
    rows = ceil(len(panels) / columns)
    figure, grid = new_figure(rows, columns, height=1.65 * rows + 0.4, squeeze=False)
    for draw, axes in zip(panels, grid.flat, strict=False):
        draw(axes)
    for axes in grid.flat[len(panels) :]:
        axes.remove()
    scale: dict[str, Any] = {
        "location": "bottom",
        "shrink": 0.35,
        "aspect": 30,
        "fraction": 0.04,
        "pad": 0.02,
    }
    figure.colorbar(
        grid[0, 0].images[0], ax=grid.flat[: len(panels)], label="probability in A and B", **scale
    )
    if max(len(modalities), len(factors)) > MAX_PARTS or max(model.num_controls) > MAX_CONTROLS:
        shown = f"At most {MAX_PARTS} modalities, {MAX_PARTS} factors and {MAX_CONTROLS} actions are shown."
        figure.suptitle(shown, size=8, color=GREY)
    return figure


def _draw_preference(axes: Axes, values: np.ndarray, title: str) -> None:
    if values.ndim == 1:
        _draw_vector(axes, values, title, "outcome", "log-preference (nats)")
        return
    image = axes.imshow(values, aspect="auto")
    axes.figure.colorbar(image, ax=axes, label="nats")
    _label(axes, title, "outcome", "step")
    axes.yaxis.set_major_locator(_whole_numbers())


def _draw_vector(axes: Axes, values: np.ndarray, title: str, x: str, y: str) -> None:
    if len(values) <= _MAX_BARS:
        axes.bar(np.arange(len(values)), values, color=COLOURS[0])
    else:
        axes.plot(values, drawstyle="steps-mid")
    axes.axhline(0, color=GREY, linewidth=0.8)
    if not values.any():
        axes.set_ylim(-1, 1)
    _label(axes, title, x, y)


def _label(axes: Axes, title: str, x: str, y: str) -> None:
    axes.set_title(title)
    axes.set(xlabel=x, ylabel=y)
    axes.xaxis.set_major_locator(_whole_numbers())


def _whole_numbers() -> MaxNLocator:
    return MaxNLocator(5, integer=True, min_n_ticks=1)
