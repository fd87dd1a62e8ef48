PYTHON ?= python3
BIN := .venv/bin

.PHONY: report test lab refresh lint bench

report: .venv/has-report
	$(BIN)/knn-report --out build

test: .venv/has-test
	$(BIN)/python -m pytest

lab: .venv/has-lab
	$(BIN)/jupyter lab notebooks/00_summary.ipynb

# After an edit to either file of a pair. One chapter: make refresh ONLY=02
refresh: .venv/has-test
	$(BIN)/python tools/refresh.py $(ONLY)

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Some of the rows: make bench ONLY=letter
bench: .venv/has-bench
	$(BIN)/python benchmarks/run.py $(ONLY)

$(BIN)/pip:
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'Python 3.11 or newer is needed: make PYTHON=...')"
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@
