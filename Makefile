PYTHON ?= python3
# Further extras of pyproject.toml, such as EXTRAS=aravis,basler.
EXTRAS ?=
# Arguments for pytest, such as TESTS=tests/jobs.
TESTS ?=

# Modules are compiled as they are first imported. Unless that is kept, every process starts seconds later.
unexport PYTHONDONTWRITEBYTECODE

BIN := .venv/bin
FLOORS := .venv-floors/bin
PINNED := PIP_CONSTRAINT=constraints.txt PIP_BUILD_CONSTRAINT=constraints.txt
comma := ,
RUNS := .venv/installed-$(EXTRAS)
DEVELOPS := .venv/installed-test,lint$(if $(EXTRAS),$(comma)$(EXTRAS))

.PHONY: demo test windows lint style formatting types imports setup kernels figures model constraints floors floors-setup

demo: $(RUNS)
	$(BIN)/inspector demo

# The tests of running lines often wait, so three workers fill two cores.
test: kernels
	$(BIN)/pytest --numprocesses 3 --dist worksteal --quiet -rfEs $(TESTS)

# Needs uv and micromamba, and root on Debian if Wine is not installed yet.
windows: setup
	bash tests/windows/run.sh $(TESTS)

lint: style formatting types imports

style: setup
	$(BIN)/ruff check --output-format concise .

formatting: setup
	$(BIN)/ruff format --check .

types: setup
	$(BIN)/mypy

imports: setup
	$(BIN)/lint-imports

setup: $(DEVELOPS)

# Compiled once here, and not by each of the parallel tests.
kernels: setup
	$(BIN)/python -c 'import inspector.api, calibration.trainer'

figures:
	$(MAKE) setup EXTRAS=bench
	$(BIN)/python -m tests.benchmarks.comparison
	$(BIN)/python -m tests.benchmarks.comparison --real
	$(BIN)/python -m tests.benchmarks.whole_comparison
	$(BIN)/python -m tests.benchmarks.errors

model: $(RUNS)
	work=$$(mktemp -d) && trap 'rm -r "$$work"' EXIT && \
	$(BIN)/inspector simulate "$$work/cards" --cards 1 && \
	$(BIN)/inspector train "$$work/cards/scans" --out "$$work/demo.model" && \
	cp "$$work/demo.model" models/

# Needs uv. It keeps the pins that still fit; delete constraints.txt first to take the newest versions.
constraints:
	uv pip compile pyproject.toml --all-extras --group build --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

# Needs uv. The tests on the oldest libraries that pyproject.toml allows; the test tools are the newest.
floors: floors-setup
	$(FLOORS)/python -c 'import inspector.api, calibration.trainer'
	$(FLOORS)/pytest --numprocesses 3 --dist worksteal --quiet -rfEs $(TESTS)

floors-setup:
	uv venv --quiet --clear --python 3.11 $(dir $(FLOORS))
	uv pip install --quiet --python $(FLOORS)/python --resolution lowest-direct --editable '.[basler]'
	uv pip install --quiet --python $(FLOORS)/python --editable '.[basler,test]'
	$(FLOORS)/inspector --help > /dev/null

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo 'This needs Python 3.11 or newer. Name one, as in: make demo PYTHON=python3.12' >&2; exit 1; }
	$(PYTHON) -m venv .venv

# The rest of the marker's name lists the extras.
$(RUNS) $(DEVELOPS): pyproject.toml constraints.txt | $(BIN)/pip
	@echo 'Installing into .venv, which takes a minute or two.'
	$(PINNED) $(BIN)/pip install --quiet --no-compile --editable '.$(subst [],,[$(@:.venv/installed-%=%)])'
	@touch $@
