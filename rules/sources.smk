# The sources study: one folder of results for each named table of reports.

import re

from efeflow.settings.sources import SourceTables, Splits

SOURCES = "results/sources/{crowd}"


wildcard_constraints:
    crowd="|".join(map(re.escape, CONFIG.sources)),


# A param or resource that is a function of the entry's settings.
of_crowd = lambda value: lambda wildcards: value(CONFIG.sources[wildcards.crowd])
# Roughly, millions of reports.
crowd_size = lambda entry: entry.reports.path.stat().st_size / (
    3e6 if entry.reports.path.suffix == ".parquet" else 12e6
)


rule sources_label:
    output:
        labels=f"{SOURCES}/labels.parquet",
        labels_csv=f"{SOURCES}/labels.csv",
        beliefs=f"{SOURCES}/beliefs.parquet",
        ask_next=f"{SOURCES}/next.parquet",
        ask_next_csv=f"{SOURCES}/next.csv",
        sources=f"{SOURCES}/sources.parquet",
        reliabilities=f"{SOURCES}/reliabilities.parquet",
        evidence=f"{SOURCES}/evidence.parquet",
        warnings=f"{SOURCES}/warnings.parquet",
        periods=f"{SOURCES}/periods.parquet",
        ledger=f"{SOURCES}/ledger.parquet",
        models=directory(f"{SOURCES}/models"),
    log:
        "logs/sources/{crowd}/label.log",
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(of_crowd(lambda entry: 600 + 600 * crowd_size(entry))),
        runtime=minutes(of_crowd(lambda entry: 3 + 2 * crowd_size(entry))),
    params:
        **step(
            "sources.label:run",
            tables=of_crowd(lambda entry: entry.part(SourceTables)),
            prices=of_crowd(lambda entry: entry.prices),
            alpha=of_crowd(lambda entry: entry.monitoring.alpha),
        ),
    shell:
        "{params.command} {log:q}"


rule sources_compare:
    output:
        posteriors=f"{SOURCES}/posteriors.parquet",
        trials=f"{SOURCES}/trials.parquet",
        replicates=f"{SOURCES}/replicates.parquet",
        frontier=f"{SOURCES}/frontier.parquet",
        calibration=f"{SOURCES}/calibration.parquet",
        models=directory(f"{SOURCES}/split_models"),
    log:
        "logs/sources/{crowd}/compare.log",
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(of_crowd(lambda entry: 700 + crowd_size(entry) * (600 + 80 * (entry.seeds or 3)))),
        runtime=minutes(of_crowd(lambda entry: 5 + (entry.seeds or 3) * (0.02 + crowd_size(entry)))),
    params:
        **step(
            "sources.compare:run",
            tables=of_crowd(lambda entry: entry.part(SourceTables)),
            settings=of_crowd(lambda entry: entry.part(Splits)),
            prices=of_crowd(lambda entry: entry.prices),
            alpha=of_crowd(lambda entry: entry.monitoring.alpha),
        ),
    shell:
        "{params.command} {log:q}"


rule sources_rehearse:
    output:
        detection=f"{SOURCES}/detection.parquet",
    log:
        "logs/sources/{crowd}/rehearse.log",
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(of_crowd(lambda entry: 600 + 400 * crowd_size(entry))),
        runtime=minutes(of_crowd(lambda entry: 3 + crowd_size(entry) + entry.monitoring.rehearsals / 200)),
    params:
        **step(
            "sources.rehearse:run",
            tables=of_crowd(lambda entry: entry.part(SourceTables)),
            settings=of_crowd(lambda entry: entry.monitoring),
        ),
    shell:
        "{params.command} {log:q}"


rule sources_summarise:
    input:
        replicates=f"{SOURCES}/replicates.parquet",
    output:
        summary=f"{SOURCES}/summary.parquet",
        contrasts=f"{SOURCES}/contrasts.parquet",
    log:
        "logs/sources/{crowd}/summarise.log",
    localrule: True
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(500),
        runtime=minutes(2),
    params:
        **step(
            "statistics:summarise",
            settings=CONFIG.statistics,
            comparisons=[
                ("primary", "learned", "majority", "accuracy"),
                ("primary", "learned", "uncalibrated", "log_loss"),
                ("primary", "adaptive", "learned", "observations"),
                ("exploratory", "adaptive", "learned", "accuracy"),
                ("exploratory", "unsupervised", "majority", "accuracy"),
            ],
        ),
    shell:
        "{params.command} {log:q}"


rule sources_figures:
    input:
        summary=f"{SOURCES}/summary.parquet",
        frontier=f"{SOURCES}/frontier.parquet",
        calibration=f"{SOURCES}/calibration.parquet",
        sources=f"{SOURCES}/sources.parquet",
        evidence=f"{SOURCES}/evidence.parquet",
    output:
        figures=figure_files(f"{SOURCES}/figures", captions("sources")),
    log:
        "logs/sources/{crowd}/figures.log",
    conda:
        conda_env("figures")
    resources:
        mem_mb=memory(of_crowd(lambda entry: 600 + 100 * crowd_size(entry))),
        runtime=minutes(3),
    params:
        **step(
            "sources.figures:run",
            error_price=of_crowd(lambda entry: entry.prices.error),
            alpha=of_crowd(lambda entry: entry.monitoring.alpha),
        ),
    shell:
        "{params.command} {log:q}"


STUDY_OUTPUTS["sources"] = expand(
    [
        *rules.sources_label.output,
        *rules.sources_compare.output,
        *rules.sources_rehearse.output,
        *rules.sources_summarise.output,
        *rules.sources_figures.output,
    ],
    crowd=CONFIG.sources,
)
