PYTHON ?= python3
VENV := .venv
export VIRTUAL_ENV := $(abspath $(VENV))
export PATH := $(VIRTUAL_ENV)/bin:$(PATH)
# One interpreter for cargo and maturin, so that they share what they build.
export PYO3_PYTHON := $(VIRTUAL_ENV)/bin/python
export PIP_QUIET := 1

.PHONY: demo test lint bench install format completions

demo: install  ## Run the main job on the bundled examples
	$(VENV)/bin/fastlog query examples/history --by Owner --agg 'jobs=count()' --agg 'hours=sum(RemoteWallClockTime / 3600)' --sort hours --desc --limit 5
	$(VENV)/bin/fastlog query examples/jobs.log --where 'EventTypeNumber == 5' --by ReturnValue --agg 'jobs=count()'
	$(VENV)/bin/fastlog query examples/accounting --by project --agg 'rows=count()' --agg 'cpu_hours=sum(cpu / 3600)'
	$(VENV)/bin/fastlog summary examples/jobs.log
	$(VENV)/bin/fastlog usage examples/history examples/accounting examples/sacct.txt examples/pbs --by scheduler

test: lint  ## Linters, types, and the Rust and Python tests, on a build with overflow checks
	cargo test --locked --workspace --exclude fastlog-bindings
	$(VENV)/bin/maturin develop --locked
	$(VENV)/bin/python -m mypy.stubtest fastlog._core
	$(VENV)/bin/pytest --numprocesses auto --dist loadfile
	.ci/oldest

lint: $(VENV)/ready
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	cargo fmt --all --check
	rustfmt --check --edition 2024 fuzz/targets/*.rs
	cargo clippy --locked --workspace --all-targets -- -D warnings

bench: install  ## Time fastlog beside its peers; ARGS=--help lists the options
	$(VENV)/bin/python -m bench $(ARGS)

install: $(VENV)/ready  ## A release build, as .venv/bin/fastlog
	rm -rf target/wheels
	$(VENV)/bin/maturin build --locked --release
	$(VENV)/bin/pip install --force-reinstall target/wheels/*.whl

format: $(VENV)/ready
	$(VENV)/bin/ruff check --fix
	$(VENV)/bin/ruff format
	cargo fmt --all

completions: install
	for shell in bash zsh tcsh; do \
	    $(VENV)/bin/shtab --shell $$shell fastlog.cli.completion.every_command > python/fastlog/cli/completions/fastlog.$$shell; \
	done

$(VENV)/ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --upgrade pip
	$(VENV)/bin/python -m pip install --group dev
	touch $@
