"""Assemble the studies' sections into one self-contained HTML page."""

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from efeflow.pipeline.report import action, aide, experiments, hybrid, mismatch, sensor, sources
from efeflow.pipeline.report.blocks import Section, as_text
from efeflow.settings.config import Config

SECTIONS: dict[str, Callable[[Path, Config], list[Section]]] = {
    "sensor": sensor.sections,
    "action": action.sections,
    "mismatch": mismatch.sections,
    "sources": sources.sections,
    "experiments": experiments.sections,
    "hybrid": hybrid.sections,
    "aide": aide.sections,
}
PICTURE_WIDTH = 1600  # pixels: sharp on a dense screen, and small enough to send by mail
MOST_ROWS = 300  # of a table on the page; the exports are whole


def embedded(path: Path) -> dict[str, Any]:
    """A figure as a data URI, with the width that keeps all figures' lettering the same size."""
    with Image.open(path) as image:
        inches = image.width / image.info["dpi"][0]
        picture = image.convert("RGB")
    picture.thumbnail((PICTURE_WIDTH, 8 * PICTURE_WIDTH))
    buffer = io.BytesIO()
    picture.save(buffer, "WEBP", quality=88, method=1)
    return {"uri": "data:image/webp;base64," + base64.b64encode(buffer.getvalue()).decode(), "inches": inches}


def render(sections: Sequence[Section], provenance: Mapping[str, Any]) -> str:
    """The page. Every value is escaped, and it loads nothing and runs no script."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters.update(embedded=embedded, as_text=as_text, kind=lambda block: type(block).__name__)
    template = environment.from_string((files(__package__) / "page.html.j2").read_text(encoding="utf-8"))
    return template.render(sections=sections, most_rows=MOST_ROWS, **provenance)
