"""The config's sections. Only pydantic is imported here, so Snakemake's own environment can validate."""
