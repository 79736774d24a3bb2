# Needs Python 3.11 or later. Pass options with ARGS, as in: make serve ARGS="--port 9000"
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: serve demo test chaos bench replay lint pins

serve: $(READY)
	@scripts/install redis || true
	@exec $(BIN)/banditd serve $(ARGS)

demo: $(READY)
	@scripts/install redis || true
	@exec $(BIN)/banditd demo $(ARGS)

test: $(READY)
	@scripts/install redis node curl pgrep chromium
	$(BIN)/pytest -n 2 $(ARGS)

chaos: $(READY)
	@scripts/install redis pgrep
	$(BIN)/python -m tests.chaos $(ARGS)

bench: $(READY)
	@scripts/install redis wrk
	$(BIN)/python -m benchmarks.sizes
	$(BIN)/python -m benchmarks.serving $(ARGS)

replay: $(READY)
	@scripts/install redis || true
	@exec $(BIN)/banditd replay $(ARGS)

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Follows pyproject.toml and keeps the versions already pinned; ARGS=--upgrade moves them on.
pins:
	$(PYTHON) -m venv .venv/pins
	.venv/pins/bin/pip install --quiet uv
	.venv/pins/bin/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.txt $(ARGS)

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("banditd needs Python 3.11 or later: name one, as in make PYTHON=python3.12")'
	@echo "Setting up .venv from requirements.txt"
	@$(PYTHON) -m venv --clear .venv
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps -r requirements.txt -e .
	@$(BIN)/python -m pip check || { echo "requirements.txt is behind pyproject.toml: run make pins"; exit 1; }
	@touch $@
