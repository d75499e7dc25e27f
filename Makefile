PYTHON ?= python3
CORES ?= 8
BIN := .venv/bin

# Imports are most of a run, and cost three times as much without cached bytecode.
unexport PYTHONDONTWRITEBYTECODE

# uv is many times faster; pip knows the settings of machines that uv does not.
install = $(BIN)/uv pip install --quiet --python $(BIN)/python $(1) \
	|| $(BIN)/python -m pip install --quiet $(1)
pin = $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
	pyproject.toml

.PHONY: run test test-slow test-spark test-lowest lint pins

run: .venv/installed
	@$(BIN)/python -P -m fairboot.pipeline.start --workflow-profile profiles/default/config.yaml \
		--cores $(CORES) $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

# More processes than a small machine has cores, since some of these tests wait for downloads.
test-slow: .venv/installed-dev
	$(BIN)/pytest -m slow --numprocesses 4 --dist loadgroup $(ARGS)

test-spark: .venv/installed-dev
	$(call install,--requirement envs/requirements-spark.txt)
	$(BIN)/pytest -m spark

# The quick tests that start no study, at the lowest versions that pyproject.toml allows.
test-lowest: | $(BIN)/uv
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --requirement envs/requirements-lowest.txt \
		--editable '.[test]'
	.venv/lowest/bin/pytest -p no:cacheprovider $(addprefix tests/,api cli core data models stats) $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

pins: $(BIN)/uv
	$(pin) --output-file envs/requirements.txt
	$(pin) --extra test --extra lint --constraint envs/requirements.txt --output-file envs/requirements-dev.txt
	$(pin) --extra spark --constraint envs/requirements-dev.txt --output-file envs/requirements-spark.txt
	$(pin) --resolution lowest-direct --output-file envs/requirements-lowest.txt

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("fairboot needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/installed: envs/requirements.txt pyproject.toml | $(BIN)/uv
	$(call install,--requirement envs/requirements.txt --editable .)
	@touch $@

.venv/installed-dev: envs/requirements-dev.txt .venv/installed
	$(call install,--requirement envs/requirements-dev.txt)
	@touch $@
