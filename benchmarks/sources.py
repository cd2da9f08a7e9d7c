"""The sources study against crowd-kit, on real crowds, and on a million reports.

    python benchmarks/sources.py crowdkit FOLDER    # needs the `bench` extra
    python benchmarks/sources.py scores FOLDER
    python benchmarks/sources.py alarms FOLDER
    python benchmarks/sources.py million

FOLDER holds a subfolder with reports.csv and truth.csv for each data set. Times are CPU time on one thread.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

import efeflow
from efeflow.settings.sources import Monitoring
from efeflow.studies.sources.data import encode
from efeflow.studies.sources.rehearsal import rehearse
from efeflow.studies.sources.synthetic import generate_crowd

SHAPES = {
    "20 classes": partial(generate_crowd, 2000, 1000, 20, 5, imbalance=20, misleading=0.15),
    "20:1 imbalance": partial(generate_crowd, 3000, 300, 2, 5, imbalance=20, misleading=0.1),
    "4,000 sources": partial(generate_crowd, 4000, 4000, 3, 3),
    "dependent": partial(generate_crowd, 1000, 100, 4, 10, misleading=0.4),
}
CALLS = ("aggregate_reports", "label_items", "compare_strategies")


def data_sets(folder: Path) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    for reports in sorted(folder.glob("*/reports.csv")):
        yield reports.parent.name, pd.read_csv(reports), pd.read_csv(reports.with_name("truth.csv"))
    for name, generate in SHAPES.items():
        yield f"generated: {name}", *generate()[:2]


def best_time(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, timer=time.process_time, repeat=5, number=1))


def crowdkit(folder: Path) -> pd.DataFrame:
    """Accuracy on all items without labels, and the time from DataFrame to labels."""
    from crowdkit.aggregation import DawidSkene

    rows = {}
    for name, reports, truth in data_sets(folder):
        gold = truth.set_index("item")["truth"]
        ours = partial(efeflow.aggregate_reports, reports)
        renamed = reports.rename(columns={"item": "task", "source": "worker", "report": "label"})
        theirs = partial(DawidSkene().fit_predict, renamed)
        rows[name] = {
            "accuracy": (ours().set_index("item")["label"][gold.index] == gold).mean(),
            "crowd-kit accuracy": (theirs()[gold.index] == gold).mean(),
            "ms": 1000 * best_time(ours),
            "crowd-kit ms": 1000 * best_time(theirs),
        }
    return pd.DataFrame(rows).T.eval("speed_up = `crowd-kit ms` / ms")


def scores(folder: Path) -> pd.DataFrame:
    """The default comparison, with calibration error pooled over the splits."""
    tables = {}
    for name, reports, truth in data_sets(folder):
        result = efeflow.compare_strategies(reports, truth)
        means = result.replicates.pivot_table("value", "strategy", "metric")
        pooled = result.calibration.groupby("strategy")["error"].sum()
        tables[name] = means[["accuracy", "log_loss", "share_of_reports"]].assign(calibration_error=pooled)
    return pd.concat(tables)


def alarms(folder: Path) -> pd.DataFrame:
    """False alarms and delays over 1,000 simulated copies of each table."""
    settings = Monitoring(rehearsals=1000)
    return pd.concat(
        {name: rehearse(encode(reports, truth), settings) for name, reports, truth in data_sets(folder)}
    )


def million() -> pd.DataFrame:
    """Each call in a process of its own, reading the tables included."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for items in (20_000, 200_000):
            crowd = generate_crowd(items, 5000, 4, 5, misleading=0.1)
            crowd.reports.to_csv(f"{folder}/reports.csv", index=False)
            crowd.truth.sample(frac=0.1, random_state=0).to_csv(f"{folder}/truth.csv", index=False)
            for call, files in [(CALLS[0], ["reports"]), *((call, ["reports", "truth"]) for call in CALLS)]:
                command = [sys.executable, __file__, "measure", call, *(f"{folder}/{f}.csv" for f in files)]
                seconds, megabytes = map(float, subprocess.check_output(command).split())
                rows.append((len(crowd.reports), call, "truth" in files, seconds, megabytes))
    return pd.DataFrame(rows, columns=["reports", "call", "gold", "seconds", "peak MB"])


def measure(call: str, *files: str) -> str:
    function, started = getattr(efeflow, call), time.process_time()
    function(*map(pd.read_csv, files))
    return f"{time.process_time() - started} {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmark", choices=["crowdkit", "scores", "alarms", "million", "measure"])
    parser.add_argument("arguments", nargs="*")
    args = parser.parse_args()
    with threadpool_limits(1):
        if args.benchmark == "measure":
            print(measure(*args.arguments))
        else:
            table = globals()[args.benchmark](*map(Path, args.arguments))
            print(table.to_string(float_format="{:.4f}".format))
