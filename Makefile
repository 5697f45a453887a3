# Each target sets up its own environment from the versions in constraints.txt.
#   make demo     rank the sample wiki into index/ and print its best pages
#   make test     run the tests; ARGS goes to pytest
#   make lint     check style, formatting and types
#   make bench    run the benchmarks; ARGS goes to `python -m benchmarks`
#   make pins     bring constraints.txt in line with pyproject.toml; ARGS=--upgrade moves every pin
# PYTHON=python3.13 chooses the interpreter, and VENV=folder the environment.

PYTHON ?= python3
VENV ?= .venv
RUN = "$(VENV)/bin/python" -m
STAMP = $(VENV)/.installed

# Set in the environment, the pins also reach pip's isolated builds. Newer pips read the second name.
PINNED = PIP_CONSTRAINT=constraints.txt PIP_BUILD_CONSTRAINT=constraints.txt
# What builds this project, in editable mode too, and the dependencies that have no wheel.
BUILD_TOOLS = hatchling editables setuptools wheel

.PHONY: demo test lint bench pins env venv

demo: env
	$(RUN) archive_indexer scan sample_dumps/birds.xml.bz2 --freq sample_dumps/birds-views.tsv -o index
	@echo
	@echo "To search it in a browser, run this and open http://127.0.0.1:8000/"
	@echo "    $(VENV)/bin/archive-indexer serve"

# Each process gets a run of neighbouring tests, so that few fixtures are built twice.
test: env
	$(RUN) pytest -n auto --dist worksteal $(ARGS)

lint: env
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) mypy benchmarks sample_dumps --exclude benchmarks/peer_

bench: env
	$(RUN) benchmarks $(ARGS)

# Needs no `env`: the old pins may contradict the new requirements.
pins: venv
	$(RUN) pip install --quiet uv
	printf '%s\n' $(BUILD_TOOLS) | $(RUN) uv pip compile pyproject.toml - --extra dev --universal \
		--python-version 3.11 --no-annotate --custom-compile-command 'make pins' --quiet \
		--output-file constraints.txt $(ARGS)

# The stamp holds a checksum, since git does not keep file times. It covers the checkout's path,
# which an editable install records.
env: venv
	@key=$$(pwd -P | cat - pyproject.toml constraints.txt | cksum); \
	if [ "$$key" != "$$(cat "$(STAMP)" 2>/dev/null)" ]; then \
		echo "Installing the pinned packages into $(VENV)" >&2; \
		$(PINNED) $(RUN) pip install --quiet --editable '.[dev]' && echo "$$key" > "$(STAMP)"; \
	fi

venv:
	@if [ ! -x "$(VENV)/bin/python" ] || [ ! -e "$(VENV)/bin/pip" ]; then \
		"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
			echo "Python 3.11 or newer is needed, but $(PYTHON) gives: $$("$(PYTHON)" -V 2>&1)" >&2; \
			echo "Name another, as in: make $(MAKECMDGOALS) PYTHON=python3.13" >&2; exit 1; }; \
		"$(PYTHON)" -m venv "$(VENV)"; \
	elif [ "$(origin PYTHON)" = "command line" ] && [ "$$("$(PYTHON)" -V 2>&1)" != "$$("$(VENV)/bin/python" -V)" ]; then \
		echo "$(VENV) was made by another Python than $(PYTHON). Remove it, or name another with VENV=." >&2; \
		exit 1; \
	fi
