"""``efeflow assess MODEL_DIR RECORDS``: reports and outlooks for new entities."""

import argparse
import textwrap
from pathlib import Path

from efeflow.errors import InputError
from efeflow.pipeline.assess import assess
from efeflow.pipeline.exports import write_csv
from efeflow.pipeline.tables import write_table

_WRITERS = {".csv": write_csv, ".parquet": write_table}


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("model", metavar="MODEL_DIR", type=Path, help="a folder results/aide/NAME/model")
    parser.add_argument(
        "records", metavar="RECORDS", type=Path, help="a table with entity, time, text and score"
    )
    parser.add_argument(
        "-o", "--output", type=Path, help="write a .csv or .parquet table instead of printing"
    )
    parser.add_argument(
        "--every-record", action="store_true", help="report at each record, not only the latest"
    )
    parser.add_argument(
        "--column",
        nargs=2,
        action="append",
        default=[],
        metavar=("OURS", "YOURS"),
        help="a column's name in RECORDS, if it differs from the name in training",
    )


def run(args: argparse.Namespace) -> int:
    """Print or write the reports."""
    if (output := args.output) is not None:
        if output.suffix.lower() not in _WRITERS:
            raise InputError(f"{output}: the output must end in .csv or .parquet")
        if output.resolve() == args.records.resolve():
            raise InputError(f"{output} would overwrite the records")
    table = assess(args.model, args.records, every_record=args.every_record, columns=dict(args.column))
    if output is not None:
        output.parent.mkdir(parents=True, exist_ok=True)
        _WRITERS[output.suffix.lower()](table, output)
        print(f"Wrote {len(table)} reports to {output}")
        return 0
    for row in table.itertuples():
        outlook = f"falling {row.p_falling:.2f}, flat {row.p_flat:.2f}, rising {row.p_rising:.2f}"
        print(f"{row.entity}, {row.time}: {outlook if isinstance(row.direction, str) else 'no outlook'}")
        print(textwrap.fill(row.report, 100, initial_indent="  ", subsequent_indent="  "), end="\n\n")
    return 0
