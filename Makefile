PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n auto --dist worksteal

# The development tools are installed without bytecode, and write what they use of it.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: check lint quick test test-all test-install bytecode clean

# Proves the project's suite. TARGETS may name programs, cases or bundles instead.
check: bytecode
	$(BIN)/eml-harness check --shipped $(TARGETS)

# Each port has a main.py, and mypy takes one module of a name at a time.
lint: .venv/tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy reference/pig-dice-game
	$(BIN)/mypy reference/pig-strategies

# ruff, mypy and the tests, except those that tests/conftest.py lists as slow.
test: lint bytecode
	$(PYTEST) -m "not slow"

test-all: .venv/tools bytecode
	$(PYTEST)

# What is quickest to fail: ruff, and the tests that start few processes.
QUICK := tests/test_architecture.py tests/test_docs.py tests/checking/test_diff.py \
	tests/debugging/test_reducer.py tests/terminal/test_driver.py tests/released \
	$(addprefix tests/language/test_,$(addsuffix .py,diagnostics programs transpiler tools_api))
quick: .venv/tools bytecode
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(PYTEST) $(QUICK)

# A wheel and a git install of the last commit, each run from an empty folder.
test-install: $(BIN)/pip
	scripts/test_install.sh $(BIN)/python

# Runs under the harness write no bytecode, so without this each would compile the package.
bytecode: .venv/ready
	$(BIN)/python -m compileall -q eml_interp harness

clean:
	rm -rf .venv .tox

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/ready: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable '.[matrix]'
	touch $@

.venv/tools: .venv/ready
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[dev]'
	touch $@
