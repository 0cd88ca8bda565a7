PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/.generator  ## Build six matched sets into ./ocd-demo.
	$(BIN)/ocdgen build-dataset --preset demo --out ocd-demo

test: .venv/.tests .venv/.programs
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

lint: .venv/.tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.generator: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -e .
	touch $@

# Whatever cannot be had without root is left, and the tests that need it skip.
.venv/.programs: tests/install-programs | .venv/.tests
	tests/install-programs || command -v chromium || $(BIN)/playwright install --no-shell chromium || true
	touch $@

.venv/.tests: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -e ".[test]"
	$(BIN)/pip install --quiet --no-deps virtualhome  # The official client, whose pins cannot be met.
	touch $@
