"""Record the config that the results were made with."""

from pathlib import Path
from typing import Any

from efeflow.pipeline.provenance import build_manifest, results_folder, write_json


def record_config(
    resolved: dict[str, Any], config_files: dict[str, str], snakemake: str, config: Path, manifest: Path
) -> None:
    """Write the resolved config. The runner refreshes the manifest after this job as after any other."""
    write_json({"config": resolved, "config_files": config_files, "snakemake": snakemake}, config)
    write_json(build_manifest(results_folder(manifest)), manifest)
