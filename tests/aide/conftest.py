"""Tiny stand-ins for the pretrained models, and the study's steps run on them in this process."""

from pathlib import Path

import pandas as pd
import pytest

pytest.importorskip("torch", reason="the aide extra is not installed")

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from efeflow.aide.corpus import apply_split, order_records, random_split
from efeflow.aide.strategies import STAGES
from efeflow.aide.synthetic import academic_corpus
from efeflow.pipeline.steps.aide import (
    corpus,
    decoder,
    diffusion,
    dynamics,
    forecasts,
    model,
    reports,
    representation,
    scores,
    statistics,
    style,
    trans_seq,
)
from efeflow.settings.aide import AideSettings, Job, ModelCard
from efeflow.settings.statistics import StatisticsSettings

TINY = {
    "augmentation": {"texts": 32, "epochs": 2},
    "encoder": {"max_tokens": 32},
    "dynamics": {"epochs": 6, "refit": False},
    "diffusion": {"epochs": 10, "width": 32, "refit": False},
    "decoder": {"epochs": 6, "patience": 6, "learning_rate": 0.01, "source_tokens": 24, "target_tokens": 32},
    "policies": {"rollouts": 10},
    "writing": {"drafts": 3},
    "sweeps": {"planning_horizon": [1], "count": [2]},
}


@pytest.fixture(autouse=True, scope="package")
def _one_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def table():
    """The synthetic corpus as a user would hold it."""
    return academic_corpus(30).drop(columns="synthetic_kind")


@pytest.fixture(scope="session")
def records(table):
    ordered, _ = order_records(table.assign(time=pd.to_datetime(table["time"])))
    return apply_split(ordered, random_split(ordered["entity"], 0))


@pytest.fixture(scope="session")
def pretrained(tmp_path_factory, table):
    """A folder with a random `encoder` (BERT) and `decoder` (T5), whose tokens are whole words."""
    folder = tmp_path_factory.mktemp("pretrained")
    special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>", "cls_token": "<s>"}
    tokenizer = Tokenizer(models.WordLevel(unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Metaspace(), pre_tokenizers.Punctuation()]
    )
    tokenizer.decoder = decoders.Metaspace()
    texts = [*table["text"], *table["reference"], "lower higher same first it 5 40 50"]
    tokenizer.train_from_iterator(texts, trainers.WordLevelTrainer(special_tokens=list(special.values())))
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 3), ("</s>", 1)]
    )
    wrapped = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, model_max_length=128, sep_token="</s>", **special
    )
    sizes = {"vocab_size": len(wrapped), "num_hidden_layers": 2, "num_attention_heads": 2}
    bert = transformers.BertConfig(hidden_size=32, intermediate_size=64, **sizes)
    t5 = transformers.T5Config(d_model=32, d_kv=16, d_ff=64, num_decoder_layers=2, **sizes)
    torch.manual_seed(0)
    built = {"encoder": transformers.BertModel(bert), "decoder": transformers.T5ForConditionalGeneration(t5)}
    for name, network in built.items():
        network.save_pretrained(folder / name)
        wrapped.save_pretrained(folder / name)
    return folder


class Study:
    """The steps of rules/aide.smk on one table."""

    def __init__(self, folder, table, pretrained, **options):
        self.folder, self.model = Path(folder), Path(folder, "model")
        table.to_csv(self.folder / "records.csv", index=False)
        entry = {"records": str(self.folder / "records.csv"), "horizon": 3, "flat_below": 4, **options}
        self.settings = AideSettings.model_validate({**TINY, "corpora": {"tiny": entry}})
        self.entry = self.settings.corpora["tiny"]
        self.job = Job(seed=0, threads=1, checkpoints=str(self.folder / "checkpoints"))
        self._train(pretrained / "encoder", pretrained / "decoder")
        self._compare(pretrained / "encoder", pretrained / "decoder")

    def path(self, name):
        return self.folder / f"{name}.parquet"

    def table(self, name):
        return pd.read_parquet(self.path(name))

    def _train(self, bert, t5):
        s, entry, job, path, folder = self.settings, self.entry, self.job, self.path, self.folder
        data, rewrites, targets, embeddings = map(path, ("corpus", "rewrites", "targets", "embeddings"))
        corpus.prepare(data, path("excluded"), entry.records, None, entry.columns, 2, 0)
        representation.augment(data, bert, rewrites, s.augmentation, 32, job)
        representation.encoder(data, rewrites, bert, folder / "encoder", embeddings, True, s.encoder, job)
        style.learn(data, bert, folder / "style", targets, 32, job)
        for parent, recurrent in ((folder, True), (folder / "no_dyn", False)):
            pooled = parent / "conditions.parquet"
            dynamics.train(
                data, embeddings, parent / "dynamics", pooled, entry.outlook, recurrent, s.dynamics, job
            )
            diffusion.train(targets, pooled, parent / "diffusion", s.diffusion, job)
        decoder.train(data, targets, t5, folder / "decoder", s.decoder, job)
        own = {key: value for key, value in entry if key in ModelCard.model_fields}
        parts = [folder / name for name in ("encoder", "style", "dynamics", "diffusion", "decoder")]
        model.assemble(parts, self.model, ModelCard(**own, policies=s.policies, writing=s.writing))

    def _compare(self, bert, t5):
        s, entry, job, path, folder = self.settings, self.entry, self.job, self.path, self.folder
        data, outlooks, written, plain = map(path, ("corpus", "forecasts", "written", "trans_seq"))
        parents = [folder / "no_dyn" if name == "no_dyn" else folder for name in STAGES]
        models, planners = ([parent / part for parent in parents] for part in ("dynamics", "diffusion"))
        given = s.policies, entry.preference, s.sweeps, False, job
        forecasts.run(data, models, [path("embeddings")] * 3, outlooks, path("policies"), *given)
        given = s.writing, entry.horizon, entry.score_name, False, job
        reports.run(data, outlooks, folder / "style", folder / "decoder", planners, written, *given)
        trans_seq.run(data, t5, plain, s.decoder.model_copy(update={"epochs": 1}), job)
        given = entry.outlook, entry.score_name, 1, entry.synthetic, job
        scores.run(data, written, plain, bert, path("trials"), path("reports"), *given)

    def summarise(self, ratings=None):
        quick = StatisticsSettings(bootstrap_resamples=200, sign_flip_resamples=200)
        tables = map(self.path, ("replicates", "summary", "contrasts", "sweeps"))
        statistics.summarise([self.path("trials")], *tables, quick, ratings)
        return self.table("summary").set_index(["strategy", "metric"])["mean"]


@pytest.fixture(scope="session")
def run_study(tmp_path_factory, pretrained):
    return lambda table, **options: Study(tmp_path_factory.mktemp("study"), table, pretrained, **options)


@pytest.fixture(scope="session")
def study(run_study, table):
    return run_study(table)
