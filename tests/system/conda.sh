#!/usr/bin/env bash
# Run a small version of every study in the per-rule conda envs, from a host env that has only
# Snakemake, and compare with a run in .venv. Needs conda, or micromamba to install it, on PATH.
set -euo pipefail
ROOT="$(cd "$(dirname "$0")/../.." && pwd)"
DIR="$(mktemp -d)"
echo "Working in $DIR, which is kept if the check fails."
OPTIONS=(--snakefile "$ROOT/Snakefile" --configfile "$ROOT/config/smoke.yaml" --cores 2)

if ! command -v conda >/dev/null; then
    micromamba create --yes --quiet --prefix "$DIR/conda" --channel conda-forge conda
    PATH="$DIR/conda/condabin:$PATH"
fi
"$ROOT/.venv/bin/python" -m venv "$DIR/host"
"$DIR/host/bin/pip" install --quiet --constraint "$ROOT/constraints.txt" snakemake

"$DIR/host/bin/snakemake" "${OPTIONS[@]}" --directory "$DIR/in-conda" --sdm conda --quiet rules
"$ROOT/.venv/bin/snakemake" "${OPTIONS[@]}" --directory "$DIR/in-venv" --quiet rules
# The envs have another BLAS and other versions of transformers: sums round differently, and trained
# networks differ in more than rounding.
"$ROOT/.venv/bin/python" "$ROOT/tests/system/compare.py" "$DIR"/in-{conda,venv}/results --tolerance 1e-5 --skip aide
rm -rf "$DIR"
