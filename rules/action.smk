# The action study: actions sampled by expected free energy, beside two fixed policies.

ACTION = CONFIG.action
ACTION_METRICS = ("accuracy", "brier", "log_loss", "inspections", "preference", "efe", "entropy")


rule action_specify:
    output:
        models=directory("results/action/models"),
        seeds="results/action/seeds.parquet",
    log:
        "logs/action/specify.log",
    localrule: True
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(400),
        runtime=minutes(2),
    params:
        **step(
            "action.simulate:specify",
            first_seed=ACTION.first_seed,
            count=ACTION.seeds,
            reliability=ACTION.reliability,
            preference=ACTION.preference,
        ),
    shell:
        "{params.command} {log:q}"


rule action_simulate:
    input:
        models="results/action/models",
        seeds="results/action/seeds.parquet",
    output:
        trials="results/action/trials.parquet",
        replicates="results/action/replicates.parquet",
        exact="results/action/exact.parquet",
    log:
        "logs/action/simulate.log",
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(400 + 2.5e-4 * ACTION.seeds * ACTION.trials),
        runtime=minutes(2 + ACTION.seeds * ACTION.trials / 5e6),
    params:
        **step("action.simulate:run", length=ACTION.trials, precision=ACTION.precision),
    shell:
        "{params.command} {log:q}"


rule action_summarise:
    input:
        replicates="results/action/replicates.parquet",
    output:
        summary="results/action/summary.parquet",
        contrasts="results/action/contrasts.parquet",
    log:
        "logs/action/summarise.log",
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(600),
        runtime=minutes(2 + ACTION.seeds / 1000),
    params:
        **step(
            "statistics:summarise",
            settings=CONFIG.statistics,
            summary_seed=CONFIG.statistics.exploratory_seed,
            comparisons=[
                ["exploratory", "sampled_efe", baseline, metric]
                for baseline in ("always_inspect", "always_blind")
                for metric in ACTION_METRICS
            ],
        ),
    shell:
        "{params.command} {log:q}"


rule action_surface:
    output:
        models=directory("results/action/surface/models"),
        cells="results/action/surface/cells.parquet",
    log:
        "logs/action/surface.log",
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(600),
        runtime=minutes(2 + len(ACTION.surface_reliabilities) * len(ACTION.surface_preferences) / 5000),
    params:
        **step(
            "action.simulate:surface",
            reliabilities=ACTION.surface_reliabilities,
            preferences=ACTION.surface_preferences,
            precision=ACTION.precision,
        ),
    shell:
        "{params.command} {log:q}"


rule action_figures:
    input:
        models="results/action/models",
        replicates="results/action/replicates.parquet",
        summary="results/action/summary.parquet",
        exact="results/action/exact.parquet",
        cells="results/action/surface/cells.parquet",
    output:
        figures=figure_files("results/action/figures", captions("action")),
    log:
        "logs/action/figures.log",
    conda:
        conda_env("figures")
    resources:
        mem_mb=memory(600),
        runtime=minutes(3),
    params:
        **step("action.figures:run", reliability=ACTION.reliability, preference=ACTION.preference),
    shell:
        "{params.command} {log:q}"


STUDY_OUTPUTS["action"] = [
    *rules.action_specify.output,
    *rules.action_simulate.output,
    *rules.action_summarise.output,
    *rules.action_surface.output,
    *rules.action_figures.output,
]
