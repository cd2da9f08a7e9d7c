# Experiments on users' own models: one folder of results for each named entry.

import re

from efeflow.settings.base import UserCode
from efeflow.settings.experiments import EXPERIMENT_FIGURES

EXPERIMENT = "results/experiments/{experiment}"
EXPERIMENT_BLOCK = "results/experiments/{experiment}/blocks/{block}"


wildcard_constraints:
    experiment="|".join(map(re.escape, CONFIG.experiments)),


# An input, param or resource that is a function of the entry's settings.
of_experiment = lambda value: lambda wildcards: value(CONFIG.experiments[wildcards.experiment])
experiment_blocks = lambda table: lambda wildcards: expand(
    f"{EXPERIMENT_BLOCK}/{table}.parquet",
    experiment=wildcards.experiment,
    block=CONFIG.experiments[wildcards.experiment].seed_blocks,
)
world_class = lambda entry: entry.world if isinstance(entry.world, UserCode) else None
# Roughly, the memory that reading and holding the model takes.
model_mb = lambda entry: entry.model.path.stat().st_size * (
    6e-5 if entry.model.path.suffix == ".npz" else 1e-5
)
million_trials = lambda entry: entry.cells * entry.seeds * entry.episodes * entry.steps / 1e6


rule experiments_specify:
    output:
        models=directory(f"{EXPERIMENT}/models"),
        design=f"{EXPERIMENT}/design.parquet",
    log:
        "logs/experiments/{experiment}/specify.log",
    localrule: True
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(of_experiment(lambda entry: 400 + model_mb(entry))),
        runtime=minutes(5),
    params:
        **step(
            "experiments.specify:run",
            model=of_experiment(lambda entry: entry.model),
            world=of_experiment(lambda entry: None if world_class(entry) else entry.world or entry.model),
            agents=of_experiment(lambda entry: {name: agent.own() for name, agent in entry.agents.items()}),
            sweep=of_experiment(lambda entry: entry.sweep),
            world_noise=of_experiment(
                lambda entry: (entry.world_observation_noise, entry.world_transition_noise)
            ),
        ),
    shell:
        "{params.command} {log:q}"


rule experiments_simulate:
    input:
        models=f"{EXPERIMENT}/models",
        design=f"{EXPERIMENT}/design.parquet",
    output:
        trials=f"{EXPERIMENT_BLOCK}/trials.parquet",
        replicates=f"{EXPERIMENT_BLOCK}/replicates.parquet",
        alarms=f"{EXPERIMENT_BLOCK}/alarms.parquet",
        beliefs=f"{EXPERIMENT_BLOCK}/beliefs.parquet",
    log:
        "logs/experiments/{experiment}/simulate_{block}.log",
    conda:
        conda_env("core")
    threads: 2
    resources:
        mem_mb=memory(of_experiment(lambda entry: 1000 + model_mb(entry))),
        runtime=minutes(of_experiment(lambda entry: 10 + (10 + model_mb(entry)) * million_trials(entry))),
    params:
        **step(
            "experiments.simulate:run",
            block=lambda wildcards: wildcards.block,
            world=of_experiment(world_class),
            steps=of_experiment(lambda entry: entry.steps),
            episodes=of_experiment(lambda entry: entry.episodes),
            alpha=of_experiment(lambda entry: entry.alpha),
        ),
    shell:
        "{params.command} {log:q}"


rule experiments_collect:
    input:
        block_trials=experiment_blocks("trials"),
        block_replicates=experiment_blocks("replicates"),
        block_alarms=experiment_blocks("alarms"),
        first_beliefs=lambda wildcards: experiment_blocks("beliefs")(wildcards)[0],
    output:
        trials=f"{EXPERIMENT}/trials.parquet",
        replicates=f"{EXPERIMENT}/replicates.parquet",
        alarms=f"{EXPERIMENT}/alarms.parquet",
        detection=f"{EXPERIMENT}/detection.parquet",
        beliefs=f"{EXPERIMENT}/beliefs.parquet",
    log:
        "logs/experiments/{experiment}/collect.log",
    localrule: True
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(of_experiment(lambda entry: 600 + entry.cells * entry.seeds * 2e-3)),
        runtime=minutes(of_experiment(lambda entry: 2 + million_trials(entry) / 10)),
    params:
        **step("experiments.collect:run"),
    shell:
        "{params.command} {log:q}"


rule experiments_summarise:
    input:
        design=f"{EXPERIMENT}/design.parquet",
        replicates=f"{EXPERIMENT}/replicates.parquet",
    output:
        summary=f"{EXPERIMENT}/summary.parquet",
        contrasts=f"{EXPERIMENT}/contrasts.parquet",
    log:
        "logs/experiments/{experiment}/summarise.log",
    localrule: True
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(of_experiment(lambda entry: 600 + entry.cells * entry.seeds * 4e-3)),
        runtime=minutes(of_experiment(lambda entry: 3 + entry.cells * entry.seeds * 1e-5)),
    params:
        **step(
            "experiments.summarise:run",
            settings=CONFIG.statistics,
            baseline=of_experiment(lambda entry: entry.baseline),
            metric=of_experiment(lambda entry: entry.metric),
        ),
    shell:
        "{params.command} {log:q}"


rule experiments_figures:
    input:
        trials=f"{EXPERIMENT}/trials.parquet",
        summary=f"{EXPERIMENT}/summary.parquet",
        alarms=f"{EXPERIMENT}/alarms.parquet",
        beliefs=f"{EXPERIMENT}/beliefs.parquet",
    output:
        figures=figure_files(
            f"{EXPERIMENT}/figures",
            {name: text for name, text in EXPERIMENT_FIGURES.items() if name != "sweep"},
        ),
    log:
        "logs/experiments/{experiment}/figures.log",
    conda:
        conda_env("figures")
    resources:
        mem_mb=memory(of_experiment(lambda entry: 700 + model_mb(entry) + 250 * million_trials(entry))),
        runtime=minutes(of_experiment(lambda entry: 3 + million_trials(entry) / 5)),
    params:
        **step(
            "experiments.figures:run",
            model=of_experiment(lambda entry: entry.model),
            swept=of_experiment(lambda entry: list(entry.sweep)),
            alpha=of_experiment(lambda entry: entry.alpha),
        ),
    shell:
        "{params.command} {log:q}"


rule experiments_sweep_figure:
    input:
        summary=f"{EXPERIMENT}/summary.parquet",
    output:
        figures=figure_files(f"{EXPERIMENT}/figures", {"sweep": EXPERIMENT_FIGURES["sweep"]}),
    log:
        "logs/experiments/{experiment}/sweep_figure.log",
    conda:
        conda_env("figures")
    resources:
        mem_mb=memory(600),
        runtime=minutes(3),
    params:
        **step(
            "experiments.figures:sweep",
            swept=of_experiment(lambda entry: list(entry.sweep)),
            metric=of_experiment(lambda entry: entry.metric),
        ),
    shell:
        "{params.command} {log:q}"


STUDY_OUTPUTS["experiments"] = expand(
    [
        *rules.experiments_specify.output,
        *rules.experiments_collect.output,
        *rules.experiments_summarise.output,
        *rules.experiments_figures.output,
    ],
    experiment=CONFIG.experiments,
) + expand(
    rules.experiments_sweep_figure.output,
    experiment=[name for name, entry in CONFIG.experiments.items() if entry.sweep],
)
