# Each target makes the virtual environment that it needs. ARGS goes to pytest, Sphinx or the benchmarks.
PYTHON ?= python3
# glide-py needs Python 3.12 or later.
LIBRARIES_PYTHON ?= python3.12
NEWEST_PYTHON ?= python3

.PHONY: validate test newest lint docs libraries benchmark

validate: .venv/.test
	.venv/bin/pytest -m coverage -n auto tests/validation $(ARGS)

test: .venv/.test
	.venv/bin/pytest -n auto --glide-report= $(ARGS)

# The plugin's own tests, where a new Python breaks it first. Every warning is an error.
# For speed, a test that runs both serially and on workers runs only serially.
newest: .venv-newest/.installed
	PYTHONWARNINGS=error .venv-newest/bin/pytest -W error -n auto --glide-report= tests/plugin \
		-k "not xdist" $(ARGS)

lint: .venv/.test .venv/.lint
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

# Any warning is an error, such as a broken link or a page that docs/index.md does not list.
docs: .venv/.docs
	.venv/bin/sphinx-build --fail-on-warning --fresh-env --quiet docs docs/_build $(ARGS)
	@echo "Open docs/_build/index.html"

libraries: .venv-libraries/.installed
	.venv-libraries/bin/pytest -n auto --glide-report= examples/libraries $(ARGS)

benchmark: .venv-libraries/.installed
	.venv-libraries/bin/python -m benchmarks $(ARGS)

.venv/.test .venv/.lint .venv/.docs: .venv/.%: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --editable ".[$*]"
	touch $@

.venv-libraries/.installed: pyproject.toml
	$(LIBRARIES_PYTHON) -m venv .venv-libraries
	.venv-libraries/bin/python -m pip install --quiet --editable ".[libraries,test]"
	touch $@

.venv-newest/.installed: pyproject.toml
	$(NEWEST_PYTHON) -m venv .venv-newest
	.venv-newest/bin/python -m pip install --quiet --editable ".[test]"
	touch $@
