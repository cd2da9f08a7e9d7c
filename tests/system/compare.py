"""compare.py A B [--tolerance T] [--skip STUDY]: the tables below two results folders are equal."""

import argparse
from pathlib import Path

import pandas as pd

parser = argparse.ArgumentParser()
parser.add_argument("folders", nargs=2, type=Path)
parser.add_argument("--tolerance", type=float, default=0.0)
parser.add_argument("--skip", help="a study whose tables need only exist in both")
args = parser.parse_args()

first, second = ({p.relative_to(folder) for p in folder.rglob("*.parquet")} for folder in args.folders)
assert first and first == second, f"different sets of tables: {sorted(first ^ second)}"
compared = sorted(name for name in first if name.parts[0] != args.skip)
for name in compared:
    a, b = (pd.read_parquet(folder / name) for folder in args.folders)
    pd.testing.assert_frame_equal(
        a,
        b,
        check_exact=not args.tolerance,
        obj=str(name),
        **({"rtol": args.tolerance, "atol": args.tolerance} if args.tolerance else {}),
    )
print(f"{len(compared)} of {len(first)} tables compared: all equal")
