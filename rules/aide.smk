# AIDE: one rule for each stage, so that variants share what they do not change.
# A `run` is a corpus, or one cross-validation fold of it.


include: "aide_common.smk"


wildcard_constraints:
    run=f"({AIDE_NAMES})(/cross_validation/fold_[0-9]+)?",
    corpus=AIDE_NAMES,
    trained="|".join(AIDE_VARIANTS),


rule aide_download:
    input:
        local=lambda wildcards: sorted(
            str(f) for f in Path(aide_model_name(wildcards)).expanduser().glob("*.*") if f.is_file()
        ),
    output:
        folder=directory("results/pretrained/{model,[^/]+}"),
    log:
        "logs/aide/download_{model}.log",
    localrule: True
    conda:
        conda_env("aide")
    resources:
        mem_mb=memory(300),
        runtime=minutes(30),
    params:
        **step("aide.download:pretrained", model=aide_model_name),
    shell:
        "{params.command} {log:q}"


rule aide_records:
    output:
        corpus="results/aide/{corpus}/corpus.parquet",
        excluded="results/aide/{corpus}/excluded.parquet",
    log:
        "logs/aide/{corpus}/records.log",
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(aide_sized(400, 10)),
        runtime=minutes(aide_sized(2, 0.1)),
    params:
        **step(
            "aide.corpus:prepare",
            records=aide_setting("records"),
            split=aide_setting("split"),
            columns=aide_setting("columns"),
            min_records=aide_setting("min_records"),
            seed=AIDE.seed,
        ),
    shell:
        "{params.command} {log:q}"


rule aide_fold:
    input:
        whole="results/aide/{corpus}/corpus.parquet",
    output:
        corpus="results/aide/{corpus}/cross_validation/fold_{fold}/corpus.parquet",
    log:
        "logs/aide/{corpus}/fold_{fold}.log",
    localrule: True
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(aide_sized(400, 10)),
        runtime=minutes(aide_sized(2, 0.1)),
    params:
        **step(
            "aide.corpus:fold",
            index=lambda wildcards: int(wildcards.fold),
            folds=lambda wildcards: AIDE.cross_validation.folds,
            seed=AIDE.seed,
        ),
    shell:
        "{params.command} {log:q}"


rule aide_augment:
    input:
        corpus=f"{AIDE_RUN}/corpus.parquet",
        pretrained=aide_pretrained(AIDE.encoder.pretrained),
    output:
        rewrites=f"{AIDE_STAGES}/rewrites.parquet",
    log:
        "logs/aide/{run}/augment.log",
    conda:
        conda_env("aide")
    threads: AIDE.compute.threads
    resources:
        **AIDE_GPU,
        mem_mb=memory(aide_sized(1500, 20)),
        runtime=minutes(aide_sized(5, 1)),
    params:
        **step(
            "aide.representation:augment",
            settings=AIDE.augmentation,
            max_tokens=AIDE.encoder.max_tokens,
            job=aide_job("augment"),
        ),
    shell:
        AIDE_SHELL


rule aide_encoder:
    input:
        corpus=f"{AIDE_RUN}/corpus.parquet",
        rewrites=f"{AIDE_STAGES}/rewrites.parquet",
        pretrained=aide_pretrained(AIDE.encoder.pretrained),
    output:
        model=directory(f"{AIDE_STAGES}/{{trained}}/encoder"),
        embeddings=f"{AIDE_STAGES}/{{trained}}/embeddings.parquet",
    log:
        "logs/aide/{run}/encoder_{trained}.log",
    conda:
        conda_env("aide")
    threads: AIDE.compute.threads
    resources:
        **AIDE_GPU,
        mem_mb=memory(aide_sized(2000, 30)),
        runtime=minutes(aide_sized(10, 3)),
    params:
        **step(
            "aide.representation:encoder",
            augmented=lambda wildcards: wildcards.trained != "no_vae",
            settings=AIDE.encoder,
            job=aide_job("encoder"),
        ),
    shell:
        AIDE_SHELL


rule aide_style:
    input:
        corpus=f"{AIDE_RUN}/corpus.parquet",
        pretrained=aide_pretrained(AIDE.encoder.pretrained),
    output:
        model=directory(f"{AIDE_STAGES}/aide/style"),
        targets=f"{AIDE_STAGES}/targets.parquet",
    log:
        "logs/aide/{run}/style.log",
    conda:
        conda_env("aide")
    threads: AIDE.compute.threads
    resources:
        mem_mb=memory(aide_sized(1300, 50)),
        runtime=minutes(aide_sized(5, 1)),
    params:
        **step("aide.style:learn", max_tokens=AIDE.encoder.max_tokens, job=aide_job()),
    shell:
        AIDE_SHELL


rule aide_dynamics:
    input:
        corpus=f"{AIDE_RUN}/corpus.parquet",
        embeddings=lambda wildcards: aide_embeddings(wildcards.trained).format(**wildcards),
    output:
        model=directory(f"{AIDE_STAGES}/{{trained}}/dynamics"),
        conditions=f"{AIDE_STAGES}/{{trained}}/conditions.parquet",
    log:
        "logs/aide/{run}/dynamics_{trained}.log",
    conda:
        conda_env("aide")
    threads: AIDE.compute.threads
    resources:
        **AIDE_GPU,
        mem_mb=memory(aide_sized(1000, 50)),
        runtime=minutes(aide_sized(5, 1)),
    params:
        **step(
            "aide.dynamics:train",
            outlook=aide_setting("outlook"),
            recurrent=lambda wildcards: wildcards.trained != "no_dyn",
            settings=AIDE.dynamics,
            job=aide_job("dynamics"),
        ),
    shell:
        AIDE_SHELL


rule aide_diffusion:
    input:
        targets=f"{AIDE_STAGES}/targets.parquet",
        conditions=f"{AIDE_STAGES}/{{trained}}/conditions.parquet",
    output:
        model=directory(f"{AIDE_STAGES}/{{trained}}/diffusion"),
    log:
        "logs/aide/{run}/diffusion_{trained}.log",
    conda:
        conda_env("aide")
    threads: AIDE.compute.threads
    resources:
        **AIDE_GPU,
        mem_mb=memory(aide_sized(1000, 10)),
        runtime=minutes(aide_sized(5, 1)),
    params:
        **step("aide.diffusion:train", settings=AIDE.diffusion, job=aide_job("diffusion")),
    shell:
        AIDE_SHELL


rule aide_decoder:
    input:
        corpus=f"{AIDE_RUN}/corpus.parquet",
        targets=f"{AIDE_STAGES}/targets.parquet",
        pretrained=aide_pretrained(AIDE.decoder.pretrained),
    output:
        model=directory(f"{AIDE_STAGES}/aide/decoder"),
    log:
        "logs/aide/{run}/decoder.log",
    conda:
        conda_env("aide")
    threads: AIDE.compute.threads
    resources:
        **AIDE_GPU,
        mem_mb=memory(aide_sized(2500, 150)),
        runtime=minutes(aide_sized(10, 10)),
    params:
        **step("aide.decoder:train", settings=AIDE.decoder, job=aide_job("decoder")),
    shell:
        AIDE_SHELL


rule aide_trans_seq:
    input:
        corpus=f"{AIDE_RUN}/corpus.parquet",
        pretrained=aide_pretrained(AIDE.decoder.pretrained),
    output:
        reports=f"{AIDE_STAGES}/trans_seq.parquet",
    log:
        "logs/aide/{run}/trans_seq.log",
    conda:
        conda_env("aide")
    threads: AIDE.compute.threads
    resources:
        **AIDE_GPU,
        mem_mb=memory(aide_sized(2500, 150)),
        runtime=minutes(aide_sized(10, 15)),
    params:
        **step("aide.trans_seq:run", settings=AIDE.decoder, job=aide_job("trans_seq")),
    shell:
        AIDE_SHELL


rule aide_model:
    input:
        parts=[
            f"results/aide/{{corpus}}/stages/aide/{part}"
            for part in ("encoder", "style", "dynamics", "diffusion", "decoder")
        ],
    output:
        model=directory("results/aide/{corpus}/model"),
    log:
        "logs/aide/{corpus}/model.log",
    localrule: True
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(aide_sized(300, 0)),
        runtime=minutes(aide_sized(2, 0)),
    params:
        **step("aide.model:assemble", card=aide_card),
    shell:
        "{params.command} {log:q}"


rule aide_forecasts:
    input:
        corpus=f"{AIDE_RUN}/corpus.parquet",
        models=[f"{AIDE_STAGES}/{trained}/dynamics" for trained in AIDE_VARIANTS],
        embeddings=[aide_embeddings(trained) for trained in AIDE_VARIANTS],
    output:
        forecasts=f"{AIDE_STAGES}/forecasts.parquet",
        policies=f"{AIDE_RUN}/policies.parquet",
    log:
        "logs/aide/{run}/forecasts.log",
    conda:
        conda_env("aide")
    threads: AIDE.compute.threads
    resources:
        mem_mb=memory(aide_sized(1000, 50)),
        runtime=minutes(aide_sized(5, 2)),
    params:
        **step(
            "aide.forecasts:run",
            settings=AIDE.policies,
            preference=aide_setting("preference"),
            sweeps=AIDE.sweeps,
            refit=AIDE.dynamics.refit,
            job=aide_job(),
        ),
    shell:
        AIDE_SHELL


rule aide_reports:
    input:
        corpus=f"{AIDE_RUN}/corpus.parquet",
        forecasts=f"{AIDE_STAGES}/forecasts.parquet",
        style=f"{AIDE_STAGES}/aide/style",
        decoder=f"{AIDE_STAGES}/aide/decoder",
        planners=[f"{AIDE_STAGES}/{trained}/diffusion" for trained in AIDE_VARIANTS],
    output:
        reports=f"{AIDE_STAGES}/written.parquet",
    log:
        "logs/aide/{run}/reports.log",
    conda:
        conda_env("aide")
    threads: AIDE.compute.threads
    resources:
        **AIDE_GPU,
        mem_mb=memory(aide_sized(3600, 60)),
        runtime=minutes(aide_sized(10, 8)),
    params:
        **step(
            "aide.reports:run",
            settings=AIDE.writing,
            horizon=aide_setting("horizon"),
            score_name=aide_setting("score_name"),
            refit=AIDE.decoder.refit,
            job=aide_job(),
        ),
    shell:
        AIDE_SHELL


rule aide_scores:
    input:
        corpus=f"{AIDE_RUN}/corpus.parquet",
        written=f"{AIDE_STAGES}/written.parquet",
        trans_seq=f"{AIDE_STAGES}/trans_seq.parquet",
        pretrained=aide_pretrained(AIDE.bertscore_model),
    output:
        trials=f"{AIDE_RUN}/trials.parquet",
        reports=f"{AIDE_RUN}/reports.parquet",
    log:
        "logs/aide/{run}/scores.log",
    conda:
        conda_env("aide")
    threads: AIDE.compute.threads
    resources:
        **AIDE_GPU,
        mem_mb=memory(aide_sized(2000, 30)),
        runtime=minutes(aide_sized(10, 3)),
    params:
        **step(
            "aide.scores:run",
            outlook=aide_setting("outlook"),
            score_name=aide_setting("score_name"),
            synthetic=aide_setting("synthetic"),
            layer=AIDE.bertscore_layer,
            job=aide_job(),
        ),
    shell:
        AIDE_SHELL


rule aide_statistics:
    input:
        unpack(aide_ratings_file),
        trials=["results/aide/{corpus}/trials.parquet"],
    output:
        replicates="results/aide/{corpus}/replicates.parquet",
        summary="results/aide/{corpus}/summary.parquet",
        contrasts="results/aide/{corpus}/contrasts.parquet",
        sweeps="results/aide/{corpus}/sweeps.parquet",
    log:
        "logs/aide/{corpus}/statistics.log",
    conda:
        conda_env("aide")
    resources:
        mem_mb=memory(aide_sized(500, 20)),
        runtime=minutes(aide_sized(5, 1)),
    params:
        **step("aide.statistics:summarise", settings=CONFIG.statistics),
    shell:
        "{params.command} {log:q}"


rule aide_cross_validation:
    input:
        trials=aide_fold_scores,
    output:
        replicates="results/aide/{corpus}/cross_validation/replicates.parquet",
        summary="results/aide/{corpus}/cross_validation/summary.parquet",
        contrasts="results/aide/{corpus}/cross_validation/contrasts.parquet",
        sweeps="results/aide/{corpus}/cross_validation/sweeps.parquet",
    log:
        "logs/aide/{corpus}/cross_validation.log",
    conda:
        conda_env("aide")
    resources:
        mem_mb=memory(aide_sized(500, 100)),
        runtime=minutes(aide_sized(5, 1)),
    params:
        **step("aide.statistics:summarise", settings=CONFIG.statistics),
    shell:
        "{params.command} {log:q}"


rule aide_sheets:
    input:
        corpus="results/aide/{corpus}/corpus.parquet",
        trials="results/aide/{corpus}/trials.parquet",
    output:
        sheets=directory("results/aide/{corpus}/human/sheets"),
        key="results/aide/{corpus}/human/key.parquet",
    log:
        "logs/aide/{corpus}/sheets.log",
    localrule: True
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(aide_sized(400, 20)),
        runtime=minutes(aide_sized(2, 0.1)),
    params:
        **step(
            "aide.human:write_sheets",
            raters=AIDE.human.raters,
            cases=AIDE.human.cases,
            synthetic=aide_setting("synthetic"),
            seed=AIDE.seed,
        ),
    shell:
        "{params.command} {log:q}"


rule aide_ratings:
    input:
        key="results/aide/{corpus}/human/key.parquet",
    output:
        ratings="results/aide/{corpus}/human/ratings.parquet",
    log:
        "logs/aide/{corpus}/ratings.log",
    localrule: True
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(aide_sized(400, 0)),
        runtime=minutes(aide_sized(2, 0)),
    params:
        **step("aide.human:read_ratings", filled=lambda wildcards: AIDE.human.filled[wildcards.corpus]),
    shell:
        "{params.command} {log:q}"


rule aide_figures:
    input:
        corpus="results/aide/{corpus}/corpus.parquet",
        trials="results/aide/{corpus}/trials.parquet",
        summary="results/aide/{corpus}/summary.parquet",
        sweeps="results/aide/{corpus}/sweeps.parquet",
    output:
        figures=figure_files("results/aide/{corpus}/figures", AIDE_FIGURES),
    log:
        "logs/aide/{corpus}/figures.log",
    conda:
        conda_env("figures")
    resources:
        mem_mb=memory(aide_sized(600, 20)),
        runtime=minutes(aide_sized(3, 0.1)),
    params:
        **step(
            "aide.figures:draw", score_name=aide_setting("score_name"), synthetic=aide_setting("synthetic")
        ),
    shell:
        "{params.command} {log:q}"


AIDE_FILES = [
    *(f"{table}.parquet" for table in ("corpus", "excluded", "reports", "trials", "policies")),
    *(f"{table}.parquet" for table in ("replicates", "summary", "contrasts", "sweeps")),
    *(f"figures/{name}.{kind}" for name in AIDE_FIGURES for kind in ("png", "pdf")),
    *("model", "human/sheets", "human/key.parquet"),
    *(
        ["cross_validation/summary.parquet", "cross_validation/contrasts.parquet"]
        if AIDE.cross_validation
        else []
    ),
]
STUDY_OUTPUTS["aide"] = [f"results/aide/{name}/{file}" for name in AIDE.corpora for file in AIDE_FILES]
