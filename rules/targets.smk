# The targets that users name, and the manifest that each of them brings up to date.


rule all:
    default_target: True
    input:
        [study_files(study) for study in runnable_studies()],
        lambda wildcards: intact(["results/report.html", "results/tables"]),
        "results/manifest.json",
    localrule: True


for study in STUDIES:

    rule:
        name:
            study
        input:
            study_files(study),
        localrule: True


rule download:
    input:
        DOWNLOADS,
    localrule: True


rule html_report:
    input:
        findings=[file for study in runnable_studies() for file in final_files(study)],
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
    output:
        config="results/config.json",
        manifest="results/manifest.json",
    log:
        "logs/manifest.log",
    priority: 1  # before any other job creates the file, which Snakemake would warn of
    localrule: True
    conda:
        conda_env("core")
    resources:
        mem_mb=memory(200),
        runtime=minutes(1),
    params:
        **step(
            "manifest:record_config",
            resolved=spelt_out(CONFIG),
            untracked={
                "config_files": {
                    os.path.relpath(f): sha256(Path(f)) for f in workflow.config_settings.configfiles
                }
            },
            snakemake=snakemake.__version__,
        ),
    shell:
        "{params.command} {log:q}"


onstart:
    if STUDY_OUTPUTS.get("aide") and not aide_is_installed():
        print(f"The aide study is left out. {INSTALL_AIDE}.", file=sys.stderr)


onerror:
    for cause in failure_causes():
        print(f"\nError: {cause}", file=sys.stderr)
