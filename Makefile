PYTHON ?= python3
BIN := .venv/bin
# A folder of real answer sets for `make bench`: see docs/figures.md.
DATASETS ?=

.PHONY: demo test lint bench

# The demo has a folder of its own, so that a real site starts without its accounts.
demo: .venv/has-site
	CROWDSITE_DATA_DIR="$${CROWDSITE_DATA_DIR:-crowdsite-demo}" $(BIN)/crowdsite up --demo

test: .venv/has-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

lint: .venv/has-lint .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench .venv/has-test
	$(BIN)/python -m benchmarks $(if $(DATASETS),--datasets $(DATASETS)) $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-site: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@
