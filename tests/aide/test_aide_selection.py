import numpy as np
import pandas as pd
import pytest
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu import BLEU
from sklearn.linear_model import Ridge

from efeflow.aide.evidence import gather_evidence
from efeflow.aide.selection import Examples
from efeflow.aide.situations import fit_affinity
from efeflow.aide.style import Style
from efeflow.aide.targets import learn_style
from efeflow.aide.wording import tokens


def test_against_one_reference_the_utility_is_made_of_the_libraries_scores():
    reference = "The mark rose to 40, and it is expected to improve over the term."
    report = "The mark rose, and it is likely to improve over the year."
    examples = Examples([" ".join(tokens(reference)), "Something else entirely ."])
    bleu = BLEU().corpus_score([report], [[reference]]).score / 100
    rouge = RougeScorer(["rougeL"]).score(reference, report)["rougeL"].fmeasure
    [utility] = examples.utility(np.array([1.0, 0.0]))([report])
    assert utility == pytest.approx(bleu**0.7 * rouge**0.3, rel=0.005)


def test_the_weights_of_examples_predict_what_ridge_regression_does():
    rng = np.random.default_rng(0)
    situations, counts, new = rng.normal(2, size=(30, 5)), rng.poisson(2, (30, 4)), rng.normal(size=(3, 5))
    affinity = fit_affinity(situations)
    expected = Ridge(alpha=1).fit(situations, counts).predict(new)
    np.testing.assert_allclose((affinity[0] + new @ affinity[1:]) @ counts, expected)


def test_the_likely_references_are_those_of_records_in_the_same_words():
    notes = {"It rained.": "Rain holds it at 5.", "It shone.": "Sun holds it at 5."}
    rows = [(f"e{i}", *note) for i in range(60) for note in sorted(notes.items(), reverse=i % 2 == 1)]
    records = pd.DataFrame(rows, columns=["entity", "text", "reference"]).assign(score=5.0, split="train")
    style, _ = learn_style(records, lambda texts: np.random.default_rng(0).normal(size=(len(texts), 32)), 0)
    wet = np.array([example.startswith("Rain") for example in style.config["examples"]])
    rained, shone = gather_evidence(records[:2], style.grounding.lexicon)
    assert style.likely_examples(rained) @ wet > 0.85
    assert style.likely_examples(shone) @ wet < 0.15


def test_a_style_holds_no_entitys_name(study, table):
    words = set(tokens(str(Style.load(study.model / "style").config).lower()))
    assert {"committee", "likely"} <= words
    assert words.isdisjoint(table["entity"].str.lower())


def test_a_reason_is_given_only_for_the_direction_that_people_gave_it_for(study):
    written = study.table("reports").query("strategy == 'aide'")
    signs = {
        "falling": "staff turnover|a funding gap|equipment delays",
        "flat": "an even workload|a settled team|a fixed budget",
        "rising": "new funding|additional staff|better data access",
    }
    assert written["report"].str.contains("because").any()
    for direction, sign in signs.items():
        assert (written.loc[written["report"].str.contains(sign), "direction"] == direction).all()
