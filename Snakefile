include: "workflow/Snakefile"


provenance.keep_snakemake_metadata(Path("results"), create=not workflow.output_settings.dryrun)


rule default:
    default_target: True
    input:
        rules.all.input,
    localrule: True
