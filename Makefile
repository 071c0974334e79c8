# Each target makes the virtual environment that it needs. ARGS goes to pytest or the benchmarks.
PYTHON ?= python3
# glide-py needs Python 3.12 or later.
LIBRARIES_PYTHON ?= python3.12

.PHONY: validate test lint libraries benchmark

validate: .venv/.test
	.venv/bin/pytest -m coverage -n auto tests/validation $(ARGS)

test: .venv/.test
	.venv/bin/pytest -n auto --glide-report= $(ARGS)

lint: .venv/.test .venv/.lint
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

libraries: .venv-libraries/.installed
	.venv-libraries/bin/pytest -n auto --glide-report= examples/libraries $(ARGS)

benchmark: .venv-libraries/.installed
	.venv-libraries/bin/python -m benchmarks $(ARGS)

.venv/.test .venv/.lint: .venv/.%: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --editable ".[$*]"
	touch $@

.venv-libraries/.installed: pyproject.toml
	$(LIBRARIES_PYTHON) -m venv .venv-libraries
	.venv-libraries/bin/python -m pip install --quiet --editable ".[libraries,test]"
	touch $@
