# The hybrid study. A design is one folder of results, and a job is one strategy on one block of its seeds.

import re


include: "hybrid_common.smk"


wildcard_constraints:
    design="(?:" + "|".join(map(re.escape, DESIGNS)) + ")",  # the standard design's is empty
    table="|".join(map(re.escape, HYBRID.ratings)),
    hybrid_strategy="|".join(map(re.escape, HYBRID.strategies)),


rule hybrid_simulate:
    output:
        trials=f"{DESIGN}/runs/{{hybrid_strategy}}/{{block}}.trials.parquet",
        calibration=f"{DESIGN}/runs/{{hybrid_strategy}}/{{block}}.calibration.parquet",
    log:
        "logs/hybrid{design}/simulate/{hybrid_strategy}.{block}.log",
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(
            lambda w: 700 + min(hybrid_visits(w, SEEDS_PER_JOB) * DESIGNS[w.design].world.steps / 6, 2500)
        ),
        runtime=minutes(
            lambda w: hybrid_minutes(
                DESIGNS[w.design].world, SEEDS_PER_JOB * len(DESIGNS[w.design].scenarios)
            )
        ),
    params:
        **step(
            "hybrid.simulate:run",
            strategy=lambda w: HYBRID.strategies[w.hybrid_strategy],
            label=lambda w: w.hybrid_strategy,
            world=lambda w: DESIGNS[w.design].world,
            scenarios=lambda w: DESIGNS[w.design].scenarios,
            block=lambda w: w.block,
        ),
    shell:
        "{params.command} {log:q}"


rule hybrid_measure:
    input:
        visits=hybrid_runs("trials"),
        bins=hybrid_runs("calibration"),
    output:
        trials=f"{DESIGN}/trials.parquet",
        calibration=f"{DESIGN}/calibration.parquet",
        replicates=f"{DESIGN}/replicates.parquet",
        overall=f"{DESIGN}/overall/replicates.parquet",
    log:
        "logs/hybrid{design}/measure.log",
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(lambda w: 500 + hybrid_visits(w, SEEDS_PER_JOB) + 2e-3 * hybrid_all_runs(w)),
        runtime=minutes(lambda w: 2 + hybrid_visits(w, HYBRID.seeds) / 500),
    params:
        **step(
            "hybrid.measure:run",
            levels=lambda w: {} if w.design else HYBRID.levels(),
        ),
    shell:
        "{params.command} {log:q}"


rule hybrid_summarise:
    input:
        replicates=f"{DESIGN}/{{scope}}replicates.parquet",
    output:
        summary=f"{DESIGN}/{{scope}}summary.parquet",
        contrasts=f"{DESIGN}/{{scope}}contrasts.parquet",
    log:
        "logs/hybrid{design}/{scope}summarise.log",
    wildcard_constraints:
        scope="(?:overall/)?",
    localrule: True
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(lambda w: 600 + 4e-3 * hybrid_all_runs(w)),
        runtime=minutes(2 + HYBRID.seeds / 200),
    params:
        **step(
            "statistics:summarise",
            settings=CONFIG.statistics,
            comparisons=lambda w: [
                c for c in HYBRID_COMPARISONS if {*c[1:3]} <= {*DESIGNS[w.design].strategies}
            ],
        ),
    shell:
        "{params.command} {log:q}"


rule hybrid_scenario_figure:
    input:
        summary=f"{DESIGN}/summary.parquet",
    output:
        figures=figure_files(f"{DESIGN}/figures", captions("hybrid", "scenarios")),
    log:
        "logs/hybrid{design}/scenario_figure.log",
    conda:
        conda_env("figures")
    resources:
        mem_mb=memory(500),
        runtime=minutes(2),
    params:
        **step("hybrid.figures:scenarios"),
    shell:
        "{params.command} {log:q}"


rule hybrid_sweep_figures:
    input:
        summary="results/hybrid/summary.parquet",
        overall="results/hybrid/overall/summary.parquet",
    output:
        figures=figure_files(
            "results/hybrid/figures", captions("hybrid", "noise", "degradation", "ablations")
        ),
    log:
        "logs/hybrid/sweep_figures.log",
    conda:
        conda_env("figures")
    resources:
        mem_mb=memory(500),
        runtime=minutes(2),
    params:
        **step("hybrid.figures:sweep", levels=HYBRID.levels()),
    shell:
        "{params.command} {log:q}"


rule hybrid_explain:
    output:
        explanations="results/hybrid/explanations.parquet",
        traces="results/hybrid/traces.parquet",
    log:
        "logs/hybrid/explain.log",
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(500),
        runtime=minutes(hybrid_minutes(HYBRID.world, 2)),
    params:
        **step(
            "hybrid.explain:run",
            strategy=lambda w: HYBRID.strategies["mix"],
            world=HYBRID.world,
            label=HYBRID.explained_scenario(),
            scenario=HYBRID.scenarios.get(HYBRID.explained_scenario()),
            seed=HYBRID.first_seed,
            count=HYBRID.explained,
        ),
    shell:
        "{params.command} {log:q}"


rule hybrid_explanation_figure:
    input:
        explanations="results/hybrid/explanations.parquet",
        traces="results/hybrid/traces.parquet",
    output:
        figures=figure_files("results/hybrid/figures", captions("hybrid", "explanations")),
    log:
        "logs/hybrid/explanation_figure.log",
    conda:
        conda_env("figures")
    resources:
        mem_mb=memory(500),
        runtime=minutes(2),
    params:
        **step("hybrid.figures:decisions"),
    shell:
        "{params.command} {log:q}"


rule hybrid_replay:
    output:
        trials=f"{RATINGS}/trials.parquet",
        replicates=f"{RATINGS}/replicates.parquet",
    log:
        "logs/hybrid/ratings/{table}/replay.log",
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(lambda w: 900 + 40 * ratings_megabytes(w)),
        runtime=minutes(lambda w: 3 + HYBRID.ratings[w.table].splits * (0.5 + ratings_megabytes(w) / 20)),
    params:
        **step("hybrid.ratings:run", settings=lambda w: HYBRID.ratings[w.table], strategies=HYBRID.replayed()),
    shell:
        "{params.command} {log:q}"


rule hybrid_replay_summarise:
    input:
        replicates=f"{RATINGS}/replicates.parquet",
    output:
        summary=f"{RATINGS}/summary.parquet",
        contrasts=f"{RATINGS}/contrasts.parquet",
    log:
        "logs/hybrid/ratings/{table}/summarise.log",
    localrule: True
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(400),
        runtime=minutes(2),
    params:
        **step(
            "statistics:summarise",
            settings=CONFIG.statistics,
            comparisons=[
                ("primary", "mix", other, "utility")
                for other in ("random", "most_popular", *HYBRID.replayed())
                if other != "mix"
            ],
        ),
    shell:
        "{params.command} {log:q}"


rule hybrid_search:
    input:
        members=lambda w: tuned(HYBRID.tuning.strategies[w.hybrid_strategy].members),
    output:
        history="results/hybrid/tuning/{hybrid_strategy}.parquet",
        best="results/hybrid/tuning/{hybrid_strategy}.json",
    log:
        "logs/hybrid/tuning/{hybrid_strategy}.log",
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(800),
        runtime=minutes(
            HYBRID.tuning.budget
            * hybrid_minutes(HYBRID.world, HYBRID.tuning.seeds * len(HYBRID.scenarios))
            / 2
        ),
    params:
        **step(
            "hybrid.tune:search",
            strategy=lambda w: HYBRID.strategies[w.hybrid_strategy],
            world=HYBRID.world,
            scenarios=HYBRID.scenarios,
            seeds=tuning_seeds,
            grids=lambda w: {
                p: HYBRID.tuning.grids[p] for p in HYBRID.tuning.strategies[w.hybrid_strategy].settings
            },
            budget=HYBRID.tuning.budget,
        ),
    shell:
        "{params.command} {log:q}"


rule hybrid_tune:
    input:
        results=tuned(HYBRID.tuning.strategies),
    output:
        config="results/hybrid/tuned.json",
    log:
        "logs/hybrid/tune.log",
    localrule: True
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(300),
        runtime=minutes(1),
    params:
        **step("hybrid.tune:gather"),
    shell:
        "{params.command} {log:q}"


STUDY_OUTPUTS["hybrid"] = [
    *expand([*rules.hybrid_measure.output, *rules.hybrid_scenario_figure.output], design=DESIGNS),
    *expand(rules.hybrid_summarise.output, design=DESIGNS, scope=["", "overall/"]),
    *(rules.hybrid_sweep_figures.output if HYBRID.levels() else []),
    *(
        [*rules.hybrid_explain.output, *rules.hybrid_explanation_figure.output]
        if HYBRID.explained_scenario()
        else []
    ),
    *expand([*rules.hybrid_replay.output, *rules.hybrid_replay_summarise.output], table=HYBRID.ratings),
]
