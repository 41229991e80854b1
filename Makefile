PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: run test lint schema

run: $(READY)
	$(BIN)/harness run --plugins reweighted,bert_mean $(ARGS)

test: $(READY)
	$(BIN)/pytest $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

schema: $(READY)
	$(BIN)/python -W ignore -m harness.results.schema > harness/results/leaderboard.schema.json

$(READY): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
