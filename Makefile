# make run [SEED=URL] [DEPTH=N]    crawl, index and open the prompt; without SEED, on the sample site
# make test                        run the quick tests
# make test-all                    run the slow ones too: browsers, clusters and long runs of kills
# make lint                        run ruff, mypy and import-linter, and Biome and tsc on the JavaScript
# make requirements                pin the dependencies of pyproject.toml again (needs uv)

PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest -n 2 --dist loadfile

# A URL reaches the command through the environment, so that neither make nor the shell reads into it.
override SEED := $(value SEED)
export SEED DEPTH

.PHONY: run test test-all lint requirements

run: .venv/.requirements
	@$(BIN)/tse run $${SEED:+"$$SEED"} $${DEPTH:+--depth "$$DEPTH"}

test: .venv/.requirements-dev
	$(PYTEST) -m "not slow"

test-all: .venv/.requirements-dev node_modules
	$(PYTEST)

lint: .venv/.requirements-dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

requirements:
	uv pip compile --quiet --universal --no-header --no-annotate pyproject.toml -o requirements.txt
	uv pip compile --quiet --universal --no-header --no-annotate pyproject.toml -o requirements-dev.txt \
		--extra dev --constraint requirements.txt

.venv/.%: %.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("TSE needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	@echo "Setting up .venv, which takes a minute the first time." >&2
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --disable-pip-version-check --requirement $< --editable . </dev/null >&2
	@touch $@

node_modules: package-lock.json
	npm ci --silent --no-audit --no-fund
	@touch $@
