"""The targets that users name, and the manifest that each of them brings up to date."""


rule all:
    default_target: True
    localrule: True
    input:
        [study_files(study) for study in runnable_studies()],
        "results/report.html",
        "results/manifest.json",


for study in STUDIES:

    rule:
        name:
            study
        localrule: True
        input:
            study_files(study),


rule html_report:
    input:
        findings=[str(file) for study in runnable_studies() for file in STUDY_OUTPUTS[study]],
    output:
        page="results/report.html",
        tables=directory("results/tables"),
    log:
        "logs/report.log",
    conda:
        conda_env("figures")
    resources:
        mem_mb=memory(1000),
        runtime=minutes(5),
    params:
        **step("report:build", config=CONFIG, studies=runnable_studies()),
    shell:
        "{params.command} {log:q}"


rule manifest:
    localrule: True
    output:
        config="results/config.json",
        manifest="results/manifest.json",
    log:
        "logs/manifest.log",
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(200),
        runtime=minutes(1),
    params:
        **step(
            "manifest:record_config",
            resolved=CONFIG.model_dump(mode="json", by_alias=True),
            snakemake=snakemake.__version__,
        ),
    shell:
        "{params.command} {log:q}"


onerror:
    for cause in failure_causes():
        print(f"\nError: {cause}", file=sys.stderr)
