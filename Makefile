PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo test lint model setup

demo: $(READY)
	$(BIN)/inspector demo

test: $(READY)
	$(BIN)/pytest -n 2 -q

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

model: $(READY)
	work=$$(mktemp -d) && trap 'rm -r "$$work"' EXIT && \
	$(BIN)/inspector simulate "$$work/cards" --cards 1 && \
	$(BIN)/inspector train "$$work/cards/scans" --out "$$work/demo.model" && \
	cp "$$work/demo.model" models/

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test,lint]'
	touch $@
