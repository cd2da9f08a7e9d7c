"""Measure false alarms and delays."""

from pathlib import Path

from efeflow.pipeline.steps.sources.inputs import read_dataset
from efeflow.pipeline.tables import write_table
from efeflow.settings.sources import Monitoring, SourceTables
from efeflow.studies.sources.rehearsal import rehearse


def run(tables: SourceTables, settings: Monitoring, detection: Path) -> None:
    """Write how the tests of fit behave on simulated copies of the entry's tables."""
    write_table(rehearse(read_dataset(tables), settings), detection)
