"""Read an entry's tables."""

from efeflow.pipeline.reading import read_user_table
from efeflow.settings.sources import SourceTables
from efeflow.studies.sources.data import Dataset, encode


def read_dataset(tables: SourceTables) -> Dataset:
    """The coded reports and gold labels."""
    rename = tables.columns.model_dump(exclude_none=True)
    columns = {"item": "id", "source": "id", "report": "id"} | ({"time": "time"} if "time" in rename else {})
    reports = read_user_table(tables.reports.path, columns, rename=rename, blank_ok={"report"})
    if tables.truth is None:
        return encode(reports, None, tables.classes, (tables.reports.name, ""))
    truth = read_user_table(
        tables.truth.path, {"item": "id", "truth": "id"}, rename=rename, blank_ok={"truth"}
    )
    return encode(reports, truth, tables.classes, (tables.reports.name, tables.truth.name))
