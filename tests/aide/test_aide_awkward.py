"""Corpora unlike the bundled one go through every step."""

import numpy as np
import pandas as pd
import pytest

import efeflow
from efeflow.aide.trend import PROBABILITIES


def few_and_gappy(table):
    """Four entities with numbers for ids and times, small negative scores, and many cells empty."""
    table = table[:48].assign(entity=np.arange(48) // 12, time=np.arange(48) % 12 / 2)
    score = (table["score"] / 100 - 0.6).round(2).mask(table.index % 12 % 5 == 0)
    return table.assign(score=score, reference=table["reference"].mask(table.index % 5 == 0))


def another_script(table):
    """One and the same short text, and references that no English rule can read."""
    return table[:90].assign(text="进展报告。", reference="Ход работ хороший. Ожидается рост.")


def references_for_training_entities_only(table):
    table = table[:120]
    held_out = pd.Series(np.random.default_rng(0).permutation(sorted(set(table["entity"]))))[:4]
    return table.assign(reference=table["reference"].mask(table["entity"].isin(held_out)))


@pytest.mark.parametrize("reshape", [few_and_gappy, another_script, references_for_training_entities_only])
def test_an_awkward_corpus_gets_faithful_reports_and_proper_outlooks(run_study, table, reshape):
    names = {"entity": "who", "time": "when", "text": "note", "score": "rate", "reference": "verdict"}
    theirs = reshape(table).rename(columns=names)
    study = run_study(theirs, columns=names, flat_below=None)
    assert study.summarise()["aide", "unsupported"] == 0
    result = efeflow.assess(study.model, theirs)
    assert result["report"].str.endswith(".").all()
    np.testing.assert_allclose(result[PROBABILITIES].sum(axis=1), 1)
