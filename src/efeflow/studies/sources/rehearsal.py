"""Measure the tests' false alarms and delays on simulated copies of the user's own table."""

import numpy as np
import pandas as pd
from tqdm import tqdm

from efeflow.inference.confusion import Reports
from efeflow.inference.maths import sample
from efeflow.settings.sources import Monitoring
from efeflow.stats.sequential import alarm_times, summarise_alarms
from efeflow.studies.sources.data import Dataset
from efeflow.studies.sources.learning import learn
from efeflow.studies.sources.monitoring import criticise

_MOST_ENTRIES = 20_000  # reports × classes in a copy
_MISLEADING_SHARE = 0.2
_TESTS = {"matched": ("change", "overconfidence"), "drift": ("change",), "dependent": ("overconfidence",)}


def rehearse(data: Dataset, settings: Monitoring) -> pd.DataFrame:
    """Each test's alarm rate and median delay in items, when the fitted model is true and when it is not.

    A copy keeps who reported on which of the earliest items, and which have gold labels. In `drift`, half of
    the sources answer at random from the middle on, and alarms before that are not counted. In `dependent`,
    a fifth of the items look to every source like a class drawn afresh.
    """
    fit = learn(data.reports, data.labels, settings.alpha).fit
    n_classes, rng = len(data.classes), np.random.default_rng(0)
    enough = np.searchsorted(data.reports.sizes[data.arrival].cumsum(), _MOST_ENTRIES // n_classes) + 1
    layout, has_label = data.reports.select(data.arrival[:enough]), data.labels[data.arrival[:enough]] >= 0
    item, n_items = layout.item[layout.pair_starts], layout.n_items
    present, source = np.unique(layout.pair_source, return_inverse=True)
    rows = []
    for world, tests in _TESTS.items():
        onset = n_items // 2 if world == "drift" else 0
        times: dict[str, list[float]] = {test: [] for test in tests}
        for _ in tqdm(
            range(settings.rehearsals * (world != "dependent" or has_label.any())), world, disable=None
        ):
            truth, lookalike = rng.choice(n_classes, (2, n_items), p=fit.prior)
            misleading = (rng.random(n_items) < _MISLEADING_SHARE) & (world == "dependent")
            seen = np.where(misleading, lookalike, truth)[item]
            report = sample(fit.confusion[present[source], :, seen], rng.random(len(item)))
            if world == "drift":
                careless = (rng.permutation(len(present)) % 2 == 0)[source] & (item >= onset)
                report[careless] = rng.integers(n_classes, size=careless.sum())
            copy = Reports.from_rows(item, source, report, n_items, len(present), n_classes)
            evidence = criticise(learn(copy, np.where(has_label, truth, -1), settings.alpha), rng)
            for test in evidence.keys() & times.keys():
                times[test].append(float(alarm_times(evidence[test][onset:], settings.alpha)))
        rows += [(world, test, n_items, *summarise_alarms(np.array(t))) for test, t in times.items() if t]
    return pd.DataFrame(rows, columns=["world", "test", "items", "runs", "alarm_rate", "median_delay"])
