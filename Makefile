PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: install run test lint docs bench check-install check-conda check-slurm

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[aide,slurm,dev]"
	touch $@

# make run ARGS="sensor --configfile mine.yaml"
run: install
	$(BIN)/snakemake --cores $(CORES) --keep-going $(ARGS)

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow/Snakefile rules
	$(BIN)/snakemake --lint

# The JSON schema and the config reference are made from src/efeflow/settings/.
docs: install
	$(BIN)/python -m efeflow.pipeline.reference

.venv/bench-installed: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[bench]"
	touch $@

bench: .venv/bench-installed
	$(BIN)/python benchmarks/engine.py

check-install check-conda check-slurm: check-%: install
	bash tests/system/$*.sh
