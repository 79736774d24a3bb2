# Needs Python 3.11 or later. Pass options with ARGS, as in: make serve ARGS="--port 9000"
PYTHON ?= python3
BIN := .venv/bin
RUNTIME := .venv/.runtime
TOOLS := .venv/.tools
LOWEST := .venv/lowest
PROGRAMS := redis node npm curl pgrep nginx chromium firefox webkit xvfb
JS := clients/js
JS_TOOLS := $(JS)/node_modules/.tools
JS_PACKAGE := $(JS)/banditd-client.tgz
# Most of scipy is never imported, so modules are compiled on first use: that saves 50 MB.
unexport PYTHONDONTWRITEBYTECODE
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --no-compile
COMPILE := .venv/pins/bin/uv pip compile pyproject.toml --universal --python-version 3.11 \
	--no-header --no-annotate --quiet
# A file's tests stay in one process, which starts their agent and browser once. Many wait, so
# three keep two cores busy.
PARALLEL := -n 3 --dist loadfile --no-loadscope-reorder

.PHONY: serve demo replay test lowest chaos upgrade bench lint pins js js-types

# The pipe carries nothing: it runs both at once, within reach of Ctrl-C and of sudo's prompt.
# If Redis cannot be installed, the agent runs in memory.
serve demo replay:
	@scripts/install redis | $(MAKE) --silent --no-print-directory $(RUNTIME)
	@exec $(BIN)/banditd $@ $(ARGS)

# As above, the pipe runs both at once. It hides a failed install, which the next line then reports.
test:
	@scripts/install $(PROGRAMS) | $(MAKE) --silent --no-print-directory $(TOOLS)
	@scripts/install $(PROGRAMS)
	@$(MAKE) --silent --no-print-directory $(JS_PACKAGE)
	$(BIN)/pytest $(PARALLEL) $(ARGS)

# Each dependency at the oldest version that pyproject.toml allows, and the tests that lean on one.
lowest: $(TOOLS)
	@scripts/install redis pgrep
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --only-binary :all: \
		--requirement pyproject.toml --editable . \
		$$(grep -E '^(httpx|hypothesis|pytest|pytest-xdist)==' requirements-dev.txt)
	$(LOWEST)/bin/pytest $(PARALLEL) @tests/install/lowest.txt $(ARGS)

chaos: $(TOOLS)
	@scripts/install redis pgrep
	$(BIN)/python -m tests.chaos $(ARGS)

# Takes the released agent from git's history, which a shallow clone lacks.
upgrade: $(TOOLS)
	@scripts/install redis pgrep
	$(BIN)/python -m tests.upgrade $(ARGS)

bench: $(TOOLS)
	@scripts/install redis wrk
	$(BIN)/python -m benchmarks.sizes
	$(BIN)/python -m benchmarks.serving $(ARGS)

lint: $(TOOLS) $(JS_PACKAGE)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd $(JS) && npm run --silent lint

# The TypeScript client, as a tarball to install.
js: $(JS_PACKAGE)

# Its types, after a change to the API.
js-types: $(TOOLS) $(JS_TOOLS)
	$(BIN)/python -m scripts.openapi | node $(JS)/scripts/types.js $(JS)/src/schema.ts

# Follows pyproject.toml and keeps the versions already pinned; ARGS=--upgrade moves them on.
pins:
	$(PYTHON) -m venv .venv/pins
	.venv/pins/bin/pip install --quiet uv
	$(COMPILE) --extra dev --output-file requirements-dev.txt $(ARGS)
	$(COMPILE) --constraint requirements-dev.txt --output-file requirements.txt

$(RUNTIME): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("banditd needs Python 3.11 or later: name one, as in make PYTHON=python3.12")'
	@echo "Setting up .venv from requirements.txt"
	@$(PYTHON) -m venv --clear .venv
	@$(INSTALL) -r requirements.txt -e .
	@$(BIN)/python -m pip check || { echo "requirements.txt is behind pyproject.toml: run make pins"; exit 1; }
	@touch $@

$(TOOLS): $(RUNTIME) requirements-dev.txt
	@echo "Adding the test and lint tools from requirements-dev.txt"
	@$(INSTALL) $$(grep '^uv==' requirements-dev.txt)
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --requirement requirements-dev.txt
	@$(BIN)/python -m pip check || { echo "requirements-dev.txt is behind pyproject.toml: run make pins"; exit 1; }
	@touch $@

$(JS_TOOLS): $(JS)/package-lock.json
	@scripts/install node npm
	cd $(JS) && npm ci --ignore-scripts --no-audit --no-fund --prefer-offline --loglevel error
	@touch $@

$(JS_PACKAGE): $(JS_TOOLS) $(wildcard $(JS)/*.json $(JS)/*.md $(JS)/src/* $(JS)/scripts/*)
	cd $(JS) && npm pack --loglevel error && mv banditd-client-*.tgz $(@F)
