# The mismatch study: one fixed agent in worlds of other reliabilities.

MISMATCH = CONFIG.mismatch
MISMATCH_RUNS = MISMATCH.seeds * len(MISMATCH.reliabilities)


rule mismatch_specify:
    output:
        models=directory("results/mismatch/models"),
    log:
        "logs/mismatch/specify.log",
    localrule: True
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(400),
        runtime=minutes(2),
    params:
        **step(
            "mismatch.evaluate:specify",
            assumed=MISMATCH.assumed_reliability,
            reliabilities=MISMATCH.reliabilities,
            preference=MISMATCH.preference,
        ),
    shell:
        "{params.command} {log:q}"


rule mismatch_evaluate:
    input:
        models="results/mismatch/models",
    output:
        replicates="results/mismatch/replicates.parquet",
        calibration="results/mismatch/calibration.parquet",
    log:
        "logs/mismatch/evaluate.log",
    localrule: True
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(400),
        runtime=minutes(2),
    params:
        **step("mismatch.evaluate:run", precision=MISMATCH.precision),
    shell:
        "{params.command} {log:q}"


rule mismatch_summarise:
    input:
        replicates="results/mismatch/replicates.parquet",
    output:
        summary="results/mismatch/summary.parquet",
    log:
        "logs/mismatch/summarise.log",
    localrule: True
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(400),
        runtime=minutes(2),
    params:
        **step("statistics:summarise", settings=CONFIG.statistics),
    shell:
        "{params.command} {log:q}"


rule mismatch_criticise:
    input:
        models="results/mismatch/models",
    output:
        seeds="results/mismatch/seeds.parquet",
        alarms="results/mismatch/criticism/alarms.parquet",
        detection="results/mismatch/criticism/detection.parquet",
        candidates=directory("results/mismatch/revision/models"),
        ledger="results/mismatch/revision/ledger.parquet",
    log:
        "logs/mismatch/criticise.log",
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(
            600
            + 2e-4 * MISMATCH.seeds * (MISMATCH.criticism.refit_trials + MISMATCH.criticism.held_out_trials)
        ),
        runtime=minutes(
            2
            + MISMATCH_RUNS / 1e4
            + (MISMATCH_RUNS + MISMATCH.criticism.matched_runs) * MISMATCH.trials / 2e7
        ),
    params:
        **step(
            "mismatch.criticise:run",
            first_seed=MISMATCH.first_seed,
            count=MISMATCH.seeds,
            length=MISMATCH.trials,
            precision=MISMATCH.precision,
            settings=MISMATCH.criticism,
        ),
    shell:
        "{params.command} {log:q}"


rule mismatch_figures:
    input:
        replicates="results/mismatch/replicates.parquet",
        calibration="results/mismatch/calibration.parquet",
        detection="results/mismatch/criticism/detection.parquet",
        ledger="results/mismatch/revision/ledger.parquet",
    output:
        figures=figure_files("results/mismatch/figures", captions("mismatch")),
    log:
        "logs/mismatch/figures.log",
    conda:
        conda_env("figures")
    resources:
        mem_mb=memory(600),
        runtime=minutes(3),
    params:
        **step("mismatch.figures:run", assumed=MISMATCH.assumed_reliability),
    shell:
        "{params.command} {log:q}"


STUDY_OUTPUTS["mismatch"] = [
    *rules.mismatch_evaluate.output,
    *rules.mismatch_summarise.output,
    *rules.mismatch_criticise.output,
    *rules.mismatch_figures.output,
]
