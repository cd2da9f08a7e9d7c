# The AIDE study's names, inputs and job sizes, for the rules of aide.smk.

import hashlib
import re

from efeflow.settings.aide import Job, ModelCard

AIDE = CONFIG.aide
AIDE_RUN = "results/aide/{run}"
AIDE_STAGES = f"{AIDE_RUN}/stages"
AIDE_VARIANTS = ("aide", "no_vae", "no_dyn")
AIDE_FIGURES = {
    "comparison": "Every strategy on the test entities, with intervals from resampling entities.",
    "planning_horizon": "AIDE's scores as the planning horizon H changes.",
    "policy_count": "AIDE's scores as the number of candidate policies J changes.",
    "calibration": "How often each direction came about, against the probability that AIDE gave it.",
    "case": "The sharpest turning point among the test entities, and what each strategy wrote there.",
}
AIDE_NAMES = "|".join(map(re.escape, AIDE.corpora))
AIDE_GPU = {"gpu": 1} if AIDE.compute.gpu else {}
# glibc would otherwise map and unmap every large tensor, which doubles the time of a training step.
AIDE_SHELL = (
    "export MALLOC_MMAP_THRESHOLD_=1073741824 MALLOC_TRIM_THRESHOLD_=2147483647; {params.command} {log:q}"
)


def aide_corpus(wildcards):
    return AIDE.corpora[wildcards.get("corpus") or wildcards.run.partition("/")[0]]


def aide_setting(name):
    return lambda wildcards: getattr(aide_corpus(wildcards), name)


def aide_job(stage=""):
    """A stage that is named keeps checkpoints, outside the outputs that Snakemake deletes after a kill."""

    def job(wildcards):
        folder = f".snakemake/checkpoints/{wildcards.run}/{stage}-{wildcards.get('trained', 'aide')}"
        return Job(seed=AIDE.seed, threads=AIDE.compute.threads, checkpoints=folder if stage else "")

    return job


def aide_sized(base, each):
    """`base`, and `each` more for every thousand records, whose number is guessed from the file's size."""

    def amount(wildcards):
        path = aide_corpus(wildcards).records.path
        compressed = path.suffix.lower() in (".parquet", ".gz")
        return base + each * (path.stat().st_size if path.exists() else 0) / (1e5 if compressed else 3e5)

    return amount


def aide_pretrained(name):
    return f"results/pretrained/{re.sub(r'[^A-Za-z0-9]+', '-', name)[-40:].strip('-')}-" + (
        hashlib.sha256(name.encode()).hexdigest()[:6]
    )


AIDE_MODELS = {
    aide_pretrained(name): name
    for name in (AIDE.encoder.pretrained, AIDE.decoder.pretrained, AIDE.bertscore_model)
}
DOWNLOADS += list(AIDE_MODELS)


def aide_model_name(wildcards):
    return AIDE_MODELS[f"results/pretrained/{wildcards.model}"]


def aide_embeddings(variant):
    """Only the variant without augmentation has an encoder of its own."""
    return f"{AIDE_STAGES}/{'no_vae' if variant == 'no_vae' else 'aide'}/embeddings.parquet"


def aide_card(wildcards):
    own = {key: value for key, value in aide_corpus(wildcards) if key in ModelCard.model_fields}
    return ModelCard(**own, policies=AIDE.policies, writing=AIDE.writing)


def aide_ratings_file(wildcards):
    return (
        {"ratings": f"results/aide/{wildcards.corpus}/human/ratings.parquet"}
        if AIDE.human.filled.get(wildcards.corpus)
        else {}
    )


def aide_fold_scores(wildcards):
    table = "trials" if AIDE.cross_validation.reports else "stages/forecasts"
    folds = range(AIDE.cross_validation.folds)
    return [f"results/aide/{wildcards.corpus}/cross_validation/fold_{k}/{table}.parquet" for k in folds]
