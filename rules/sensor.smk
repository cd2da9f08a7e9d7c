# The sensor study. The wildcard `world` is empty for the base design, and "worlds/NAME/" for a harder one.


include: "sensor_common.smk"


rule sensor_specify:
    output:
        models=directory("results/sensor/{world}models"),
        seeds="results/sensor/{world}seeds.parquet",
    log:
        "logs/sensor/{world}specify.log",
    wildcard_constraints:
        world=SENSOR_FOLDER,
    localrule: True
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(400),
        runtime=minutes(2 + SENSOR.seeds / 1000),
    params:
        **step(
            "sensor.specify:run",
            first_seed=SENSOR.first_seed,
            count=SENSOR.seeds,
            reliabilities=SENSOR.reliabilities,
            assumed=SENSOR.assumed_reliability,
            misleading=SENSOR.misleading_reliabilities[: SENSOR.initial],
            training_trials=sensor_training_trials,
            learning_prior=SENSOR.learning_prior,
            world=sensor_world,
        ),
    shell:
        "{params.command} {log:q}"


rule sensor_simulate:
    input:
        models="results/sensor/{world}models",
        seeds="results/sensor/{world}seeds.parquet",
    output:
        reports="results/sensor/{world}reports.parquet",
        trials="results/sensor/{world}trials.parquet",
        replicates="results/sensor/{world}replicates.parquet",
        budgets="results/sensor/{world}budgets/replicates.parquet",
    log:
        "logs/sensor/{world}simulate.log",
    wildcard_constraints:
        world=SENSOR_FOLDER,
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(400 + 1.2e-4 * SENSOR_REPORTS),
        runtime=minutes(2 + SENSOR_REPORTS / 1e7),
    params:
        **step(
            "sensor.simulate:run",
            length=SENSOR.trials,
            threshold=SENSOR.threshold,
            fixed_strategies=SENSOR.fixed_strategies,
            world=sensor_world,
        ),
    shell:
        "{params.command} {log:q}"


rule sensor_summarise:
    input:
        replicates="results/sensor/{world}replicates.parquet",
    output:
        summary="results/sensor/{world}summary.parquet",
        contrasts="results/sensor/{world}contrasts.parquet",
    log:
        "logs/sensor/{world}summarise.log",
    wildcard_constraints:
        world=SENSOR_FOLDER,
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(600),
        runtime=minutes(2 + SENSOR.seeds / 1000),
    params:
        **step(
            "statistics:summarise",
            settings=CONFIG.statistics,
            comparisons=sensor_comparisons("primary", SENSOR_HYPOTHESES, ["accuracy"])
            + sensor_comparisons("exploratory", SENSOR_EXPLORED),
        ),
    shell:
        "{params.command} {log:q}"


rule sensor_summarise_analysis:
    input:
        replicates="results/sensor/{world}{analysis}/replicates.parquet",
    output:
        summary="results/sensor/{world}{analysis}/summary.parquet",
        contrasts="results/sensor/{world}{analysis}/contrasts.parquet",
    log:
        "logs/sensor/{world}{analysis}/summarise.log",
    wildcard_constraints:
        world=SENSOR_FOLDER,
        analysis="|".join(SENSOR_ANALYSES),
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(600),
        runtime=minutes(2 + SENSOR.seeds / 1000),
    params:
        **step(
            "statistics:summarise",
            settings=CONFIG.statistics,
            summary_seed=CONFIG.statistics.exploratory_seed,
            comparisons=lambda wildcards: sensor_comparisons(
                "exploratory", SENSOR_ANALYSES[wildcards.analysis]
            ),
        ),
    shell:
        "{params.command} {log:q}"


rule sensor_sweep:
    input:
        models="results/sensor/{world}models",
        seeds="results/sensor/{world}seeds.parquet",
    output:
        replicates="results/sensor/{world}thresholds/replicates.parquet",
    log:
        "logs/sensor/{world}thresholds/sweep.log",
    wildcard_constraints:
        world=SENSOR_FOLDER,
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(400 + 6e-5 * SENSOR_REPORTS),
        runtime=minutes(2 + len(SENSOR.sweep_thresholds) * SENSOR_REPORTS / 1e8),
    params:
        **step(
            "sensor.simulate:sweep",
            length=SENSOR.trials,
            thresholds=SENSOR.sweep_thresholds,
            world=sensor_world,
        ),
    shell:
        "{params.command} {log:q}"


rule sensor_summarise_sweep:
    input:
        replicates="results/sensor/{world}thresholds/replicates.parquet",
    output:
        summary="results/sensor/{world}thresholds/summary.parquet",
    log:
        "logs/sensor/{world}thresholds/summarise.log",
    wildcard_constraints:
        world=SENSOR_FOLDER,
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(600),
        runtime=minutes(2 + SENSOR.seeds / 1000),
    params:
        **step(
            "statistics:summarise",
            settings=CONFIG.statistics,
            summary_seed=CONFIG.statistics.exploratory_seed,
        ),
    shell:
        "{params.command} {log:q}"


rule sensor_calibrate:
    input:
        trials="results/sensor/{world}trials.parquet",
    output:
        calibration="results/sensor/{world}calibration.parquet",
    log:
        "logs/sensor/{world}calibrate.log",
    wildcard_constraints:
        world=SENSOR_FOLDER,
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(400 + 1.5e-4 * SENSOR_REPORTS),
        runtime=minutes(2 + SENSOR_REPORTS / 1e7),
    params:
        **step("sensor.calibrate:run", bins=SENSOR.calibration_bins),
    shell:
        "{params.command} {log:q}"


rule sensor_criticise:
    input:
        models="results/sensor/{world}models",
        seeds="results/sensor/{world}seeds.parquet",
    output:
        alarms="results/sensor/{world}criticism/alarms.parquet",
        detection="results/sensor/{world}criticism/detection.parquet",
        candidates=directory("results/sensor/{world}revision/models"),
        ledger="results/sensor/{world}revision/ledger.parquet",
        replicates="results/sensor/{world}revision/replicates.parquet",
    log:
        "logs/sensor/{world}criticise.log",
    wildcard_constraints:
        world=SENSOR_FOLDER,
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(600 + 2e-5 * SENSOR_REPORTS),
        runtime=minutes(
            2
            + SENSOR.seeds / 500
            + SENSOR_REPORTS * (1 + SENSOR.criticism.matched_runs / SENSOR.seeds) / 2e7
        ),
    params:
        **step(
            "sensor.criticise:run",
            length=SENSOR.trials,
            settings=SENSOR.criticism,
            training_trials=sensor_training_trials,
            learning_prior=SENSOR.learning_prior,
            world=sensor_world,
            count_false_alarms=lambda wildcards: not wildcards.world,
        ),
    shell:
        "{params.command} {log:q}"


rule sensor_identities:
    output:
        models=directory("results/sensor/identities/models"),
        residuals="results/sensor/identities/residuals.parquet",
        decomposition="results/sensor/identities/decomposition.parquet",
    log:
        "logs/sensor/identities.log",
    localrule: True
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(400),
        runtime=minutes(2 + SENSOR.identities.models / 1000),
    params:
        **step("sensor.identities:run", settings=SENSOR.identities),
    shell:
        "{params.command} {log:q}"


rule sensor_figures:
    input:
        replicates="results/sensor/replicates.parquet",
        summary="results/sensor/summary.parquet",
        contrasts="results/sensor/contrasts.parquet",
        calibration="results/sensor/calibration.parquet",
        sweep="results/sensor/thresholds/summary.parquet",
    output:
        figures=figure_files(
            "results/sensor/figures",
            captions(
                "sensor",
                "figure3_strategies",
                "figure4_resources",
                "figure9_contrasts",
                "figure10_thresholds",
            ),
        ),
    log:
        "logs/sensor/figures.log",
    conda:
        conda_env("figures")
    resources:
        mem_mb=memory(600),
        runtime=minutes(3),
    params:
        **step("sensor.figures:results", threshold=SENSOR.threshold),
    shell:
        "{params.command} {log:q}"


rule sensor_model_figures:
    input:
        sensors="results/sensor/models",
        controls="results/sensor/identities/models",
        decomposition="results/sensor/identities/decomposition.parquet",
    output:
        figures=figure_files(
            "results/sensor/figures",
            captions("sensor", "figure7_sensors", "figure7_stay_switch", "figure8_decomposition"),
        ),
    log:
        "logs/sensor/model_figures.log",
    conda:
        conda_env("figures")
    resources:
        mem_mb=memory(600),
        runtime=minutes(3),
    params:
        **step("sensor.figures:models"),
    shell:
        "{params.command} {log:q}"


rule sensor_criticism_figure:
    input:
        alarms=[f"results/sensor/{world}criticism/alarms.parquet" for world in SENSOR_WORLDS],
        revisions=[f"results/sensor/{world}revision/replicates.parquet" for world in SENSOR_WORLDS],
    output:
        figures=figure_files("results/sensor/figures", captions("sensor", "criticism")),
    log:
        "logs/sensor/criticism_figure.log",
    conda:
        conda_env("figures")
    resources:
        mem_mb=memory(600),
        runtime=minutes(3),
    params:
        **step("sensor.figures:criticism", worlds=["base design", *SENSOR.worlds], trials=SENSOR.trials),
    shell:
        "{params.command} {log:q}"


STUDY_OUTPUTS["sensor"] = [
    *(
        f"results/sensor/{world}{table}.parquet"
        for world in SENSOR_WORLDS
        for table in (
            "seeds",
            "reports",
            "trials",
            "replicates",
            "summary",
            "contrasts",
            "criticism/detection",
            "revision/ledger",
            "revision/replicates",
        )
    ),
    *(
        f"results/sensor/{name}/{table}.parquet"
        for name in SENSOR_ANALYSES
        for table in ("summary", "contrasts")
    ),
    *rules.sensor_identities.output,
    *rules.sensor_figures.input,
    *rules.sensor_figures.output,
    *rules.sensor_model_figures.output,
    *rules.sensor_criticism_figure.output,
]
