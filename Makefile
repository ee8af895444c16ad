PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test setup browser test-programs

# A 256M model on the CPU: enough to see every part work, though not to get much done.
run: .venv/installed browser
	@$(BIN)/handeye run "Click the button." --start examples/first_page.html --viewport 512x384 \
		--model HuggingFaceTB/SmolVLM-256M-Instruct --constrain --temperature 0 --max-steps 1 \
		--runs-dir runs/first </dev/null; \
		test $$? -lt 2

test: setup
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile

setup: .venv/installed browser test-programs

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	@touch $@

browser: .venv/installed
	@scripts/install-programs browser

test-programs:
	@scripts/install-programs tests
