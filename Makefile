# make run [SEED=URL] [DEPTH=N]    crawl, index and open the prompt; without SEED, on the sample site
# make test                        run the quick tests
# make test-all                    run the slow ones too: browsers, clusters and long runs of kills
# make lint                        run ruff, mypy and import-linter, and Biome and tsc on the JavaScript
# make wheels                      check that a default install needs no compiler, on any platform
# make requirements                pin the dependencies of pyproject.toml again

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/python -m pytest -n 2 --dist loadfile

# A URL reaches the command through the environment, so that neither make nor the shell reads into it.
override SEED := $(value SEED)
export SEED DEPTH

.PHONY: run test test-all lint wheels requirements

run: $(VENV)/.requirements
	@$(BIN)/tse run $${SEED:+"$$SEED"} $${DEPTH:+--depth "$$DEPTH"}

test: $(VENV)/.requirements-dev
	$(PYTEST) -m "not slow"

test-all: $(VENV)/.requirements-dev node_modules
	$(PYTEST)

lint: $(VENV)/.requirements-dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

wheels: $(VENV)/.requirements-dev
	for platform in x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin; do \
		for version in 3.11 3.12 3.13 3.14; do \
			$(BIN)/uv pip compile --quiet --only-binary :all: --python-platform $$platform \
				--python-version $$version pyproject.toml >/dev/null || exit; \
		done; \
	done

requirements:
	$(BIN)/uv pip compile --quiet --universal --no-header --no-annotate pyproject.toml -o requirements.txt
	$(BIN)/uv pip compile --quiet --universal --no-header --no-annotate pyproject.toml -o requirements-dev.txt \
		--extra dev --constraint requirements.txt

$(VENV)/.%: %.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("TSE needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	@echo "Setting up $(VENV), which takes a minute the first time." >&2
	@test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@$(BIN)/pip install --quiet --disable-pip-version-check --requirement $< --editable . </dev/null >&2
	@touch $@

node_modules: package-lock.json
	npm ci --silent --no-audit --no-fund
	@touch $@
