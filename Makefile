PYTHON ?= python3
BIN := .venv/bin

.PHONY: check quick test test-slow test-install clean

# Proves the project's suite. TARGETS may name programs, cases or bundles instead.
check: .venv/ready
	$(BIN)/eml-harness check --shipped $(TARGETS)

# The tests, ruff and mypy.
test: .venv/ready
	$(BIN)/tox run

# The searches, the browser and the walkthroughs, which `test` leaves out.
test-slow: .venv/ready
	$(BIN)/tox run -e tests -- -n auto --dist worksteal -m slow

# What is quickest to fail: ruff, and the tests that start few processes.
QUICK := tests/test_architecture.py tests/test_docs.py tests/checking/test_diff.py \
	tests/debugging/test_reducer.py tests/terminal/test_driver.py tests/released \
	$(addprefix tests/language/test_,$(addsuffix .py,diagnostics programs transpiler tools_api))
quick: .venv/ready
	$(BIN)/tox run -e quick -- -n auto --dist worksteal $(QUICK)

# A wheel and a git install of the last commit, each run from an empty folder.
test-install: .venv/ready
	scripts/test_install.sh $(BIN)/python

clean:
	rm -rf .venv .tox

# Runs under the harness write no bytecode, so without compileall each would compile the package.
.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[matrix]' tox
	$(BIN)/python -m compileall -q eml_interp harness
	touch $@
