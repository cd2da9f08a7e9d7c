"""CPU time of the table and model readers, at two sizes each: `python benchmarks/files.py`.

Every table is read in a fresh process, so that its peak memory is the reader's own.
"""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from efeflow.model.categorical import Model
from efeflow.model.files import read_model, write_model
from efeflow.pipeline.model_store import load_models, store_models
from efeflow.pipeline.reading import read_user_table

COLUMNS = {"user": "id", "item": "id", "rating": "number"}


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def read_one(path: Path) -> None:
    taken = seconds(partial(read_user_table, path, COLUMNS))
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    print(f"{path.name:>16}: {taken:5.2f} s, peak {peak / 1024:.0f} MB")


def tables(folder: Path, rng: np.random.Generator) -> None:
    for rows in (100_000, 1_000_000):
        users, items = rng.integers(rows // 10, size=rows), rng.integers(500, size=rows)
        frame = pd.DataFrame({"user": users, "item": items, "rating": rng.normal(size=rows).round(2)})
        frame.to_csv(folder / f"{rows}.csv", index=False)
        frame.to_json(folder / f"{rows}.jsonl", orient="records", lines=True)
        frame.to_parquet(folder / f"{rows}.parquet")
        for suffix in ("csv", "jsonl", "parquet"):
            subprocess.run([sys.executable, __file__, folder / f"{rows}.{suffix}"], check=True)


def dense_model(states: int, rng: np.random.Generator) -> Model:
    A, B = rng.random((states, states)), rng.random((states, states, 4))
    return Model(A / A.sum(axis=0), B / B.sum(axis=0))


def models(folder: Path, rng: np.random.Generator) -> None:
    for states in (200, 632):
        model = dense_model(states, rng)
        for path in (folder / "model.md", folder / "model.npz"):
            write, read = seconds(partial(write_model, model, path)), seconds(partial(read_model, path))
            size = f"{5 * states**2:,} numbers, {path.stat().st_size / 1e6:.1f} MB"
            print(f"{path.name:>16}: {size}, written in {write:.2f} s, read in {read:.2f} s")
    small = {str(k): dense_model(4, rng) for k in range(500)}
    write = seconds(partial(store_models, small, folder / "store"))
    read = seconds(partial(load_models, folder / "store"))
    print(f"500 small models: stored in {write:.2f} s, verified and read in {read:.2f} s")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        read_one(Path(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            tables(Path(scratch), np.random.default_rng(0))
            models(Path(scratch), np.random.default_rng(0))
