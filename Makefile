# Each target sets up its own environment in .venv, and needs only Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --editable

.PHONY: demo test lint docs

demo: .venv/installed
	@$(BIN)/python scripts/demo.py

test: .venv/installed-test
	$(BIN)/pytest --numprocesses auto --dist loadfile

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-docs
	$(BIN)/mkdocs build

.venv/installed: pyproject.toml
	@echo "Installing Sonorant and its dependencies in .venv"
	@$(PYTHON) -m venv .venv
	@$(INSTALL) .
	@touch $@

.venv/installed-%: .venv/installed
	@echo "Installing what 'make $*' needs"
	@$(INSTALL) '.[$*]'
	@touch $@
