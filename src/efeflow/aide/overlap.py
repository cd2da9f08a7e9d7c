"""Overlap with the references, from the standard libraries: BLEU, ROUGE-L and BERTScore."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from bert_score import BERTScorer
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu import BLEU

from efeflow.aide.hardware import device
from efeflow.aide.pooling import BLEU_COUNTS
from efeflow.aide.pretrained import quieten
from efeflow.errors import InputError


def overlap_scores(
    reports: Sequence[str], references: Sequence[str], model: Path, layer: int
) -> pd.DataFrame:
    """For each pair: rouge_l and bertscore (F1), and the counts from which corpus BLEU is pooled."""
    pairs = pd.DataFrame({"report": list(reports), "reference": list(references)})
    distinct = pairs.drop_duplicates().reset_index(drop=True)
    bleu, rouge = BLEU(effective_order=True), RougeScorer(["rougeL"])
    rows = []
    for report, reference in distinct.itertuples(index=False):
        counted = bleu.sentence_score(report, [reference])
        rouge_l = rouge.score(reference, report)["rougeL"].fmeasure
        rows.append([rouge_l, *counted.counts, *counted.totals, counted.sys_len, counted.ref_len])
    distinct[["rouge_l", *BLEU_COUNTS]] = np.array(rows, dtype=float)
    distinct["bertscore"] = 0.0
    written = distinct[distinct["report"] != ""].sort_values(
        "reference"
    )  # the library fails on an empty text
    distinct.loc[written.index, "bertscore"] = _bertscore(written, model, layer)
    return pairs.merge(distinct, how="left").drop(columns=["report", "reference"])


def _bertscore(pairs: pd.DataFrame, model: Path, layer: int) -> np.ndarray:
    quieten()
    try:
        scorer = BERTScorer(
            model_type=str(model), num_layers=layer, use_fast_tokenizer=True, device=str(device())
        )
    except AssertionError as error:
        raise InputError(f"aide.bertscore_layer: {error}") from error
    parts = (pairs[i : i + 2048] for i in range(0, len(pairs), 2048))  # it keeps every token's state
    return np.concatenate(
        [scorer.score(p["report"].tolist(), p["reference"].tolist())[2].numpy() for p in parts]
    )
