PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --disable-pip-version-check

.PHONY: demo test test-all test-postgres test-install test-live test-meaning test-local-model system-packages benchmarks-setup pins

demo: .venv/.product
	$(BIN)/draftjury demo

# Tests that need PostgreSQL, Chromium or LibreOffice skip where it is absent.
test: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto --quiet

# Installs them from Debian's packages, so it needs root. Their tests then may not skip.
test-all: system-packages
	DRAFTJURY_TEST_ALL=1 $(MAKE) test

test-postgres: system-packages .venv/.tools
	DRAFTJURY_TEST_ALL=1 $(BIN)/pytest --quiet -k postgres

system-packages:
	ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 && command -v chromium >/dev/null && command -v soffice >/dev/null || \
	(apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends postgresql chromium libreoffice-writer >/dev/null)

test-install: .venv/.tools
	$(BIN)/python tests/install/run.py $(OTHER_PYTHONS)

# Spends under a dollar at each provider whose key is set, and skips the rest.
test-live: .venv/.tools
	DRAFTJURY_LIVE=1 $(BIN)/pytest -s tests/live

# Installs the optional model's packages, and downloads the model once.
test-meaning: .venv/.tools
	$(BIN)/python $(INSTALL) --editable '.[meaning]'
	DRAFTJURY_MEANING=1 $(BIN)/pytest tests/judges/embedded/test_meaning.py

test-local-model: .venv/.tools
	$(BIN)/python tests/local_model/run.py

# The peers' requirements stay out of the product's environment.
benchmarks-setup:
	$(PYTHON) -m venv .venv-benchmarks
	.venv-benchmarks/bin/python $(INSTALL) --editable '.[dev,benchmarks]'

# The newest soupsieve needs Python 3.11.5, which Debian 12 lacks, so pip chooses that one.
pins:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python $(INSTALL) --editable '.[dev]'
	sed -i '2,$$d' constraints.txt
	$(BIN)/python -m pip freeze --exclude-editable --exclude soupsieve >> constraints.txt

.venv/.product: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(INSTALL) --constraint constraints.txt --editable .
	touch $@

.venv/.tools: .venv/.product
	$(BIN)/python $(INSTALL) --constraint constraints.txt --editable '.[dev]'
	touch $@
