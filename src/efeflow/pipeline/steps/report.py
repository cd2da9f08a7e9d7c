"""Write the HTML report and export its tables."""

import re
from pathlib import Path

import yaml

from efeflow.pipeline.config import spelt_out
from efeflow.pipeline.exports import write_csv, write_latex
from efeflow.pipeline.provenance import build_manifest, results_folder
from efeflow.pipeline.report.blocks import Section, Table, as_text
from efeflow.pipeline.report.page import SECTIONS, render
from efeflow.pipeline.tables import read_table
from efeflow.settings.config import Config


def build(findings: list[Path], config: Config, studies: list[str], page: Path, tables: Path) -> None:
    """Report on `studies`, whose final files are `findings`."""
    folder = results_folder(page)
    sections = [section for study in studies for section in SECTIONS[study](folder, config)]
    manifest = build_manifest(folder, behind=findings)
    provenance = {
        **{key: manifest[key] for key in ("versions", "inputs", "sources")},
        "tables": {
            name: digest
            for name, digest in manifest["outputs"].items()
            if Path(name) in findings and name.endswith(".parquet")
        },
        "confidence": config.statistics.confidence,
        "config": yaml.safe_dump(spelt_out(config), sort_keys=False, allow_unicode=True),
    }
    page.write_text(render(sections, provenance), encoding="utf-8")
    tables.mkdir()
    _export_shown_tables(sections, tables)
    for path in findings:
        if path.name in ("summary.parquet", "contrasts.parquet"):
            target = tables / "unrounded" / path.relative_to(folder).with_suffix(".csv")
            target.parent.mkdir(parents=True, exist_ok=True)
            write_csv(read_table(path), target)


def _export_shown_tables(sections: list[Section], folder: Path) -> None:
    """Names start with the section's number in the report, which keeps two entries' tables apart."""
    for number, section in enumerate(sections, 1):
        for block in section.blocks:
            if isinstance(block, Table):
                name = f"{number:02}_" + re.sub(r"[^\w-]", "_", block.name)
                write_csv(block.frame, folder / f"{name}.csv")
                write_latex(as_text(block.frame), folder / f"{name}.tex")
