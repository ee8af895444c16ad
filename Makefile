PYTHON ?= python3
BIN := .venv/bin
# Each worker imports what any of its tests need. These need PyTorch, so they have a process to themselves.
WITH_TORCH := tests/models tests/training tests/flywheel

# pip would take minutes to compile all that it installs. Python compiles only what is used, and must keep it.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint platforms pytest pytest-torch setup browser test-programs

run: .venv/installed browser
	@$(BIN)/handeye demo

# The checks of the source and then the tests with PyTorch use one core, so they run beside the other tests.
test: setup
	@$(MAKE) --no-print-directory --jobs 2 --keep-going pytest lint pytest-torch

lint:
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Apart from `lint`, since each platform needs a cache of its own, which takes minutes to fill.
platforms: .venv/installed
	$(BIN)/mypy --platform win32 --cache-dir .win32_cache
	$(BIN)/mypy --platform darwin --cache-dir .darwin_cache

# More workers than cores, since many tests wait for a screen.
pytest:
	$(BIN)/pytest -q --numprocesses 3 --dist loadfile --no-loadscope-reorder $(WITH_TORCH:%=--ignore %)

pytest-torch:
	$(BIN)/pytest -q $(WITH_TORCH)

# The system's packages install beside Python's.
setup:
	@$(MAKE) --no-print-directory --jobs 2 .venv/installed test-programs
	@$(MAKE) --no-print-directory browser

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable ".[dev]"
	@touch $@

browser: .venv/installed
	@scripts/install-programs browser

test-programs:
	@scripts/install-programs tests
