PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
EXAMPLE := src/spansieve/example

.PHONY: install demo test test-floors test-gpu lint

install: .venv/installed

demo: install
	$(BIN)/spansieve train $(EXAMPLE)/train.jsonl --dev $(EXAMPLE)/dev.jsonl --out demo-model --overwrite \
		--encoder sentence-transformers/all-MiniLM-L6-v2 --epochs 8
	$(BIN)/spansieve evaluate demo-model $(EXAMPLE)/test.jsonl
	$(BIN)/spansieve predict demo-model --highlight \
		--text "Captain Ines Varga says the Baltic Heron will leave Gdynia with 4,000 tonnes of barley on Tuesday." \
		--text "Has Norvik Freight cleared the Osaka-bound machine parts yet? They were due on 3 March."

test: lint
	$(BIN)/pytest --numprocesses 2 --dist worksteal

test-floors:
	$(PYTHON) -m venv .venv-floors
	$(PYTHON) tests/floors.py > .venv-floors/floors.txt
	.venv-floors/bin/python -m pip install --quiet --constraint .venv-floors/floors.txt --editable '.[all,dev]'
	.venv-floors/bin/pytest --numprocesses 2 --dist worksteal

test-gpu: .venv/installed-for-tests
	$(BIN)/python -c 'import sys, torch; sys.exit(None if torch.cuda.is_available() else "torch sees no GPU.")'
	$(BIN)/pytest tests/devices
	$(BIN)/python -m benchmarks.gpu_step $(EXAMPLE)/train.jsonl

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/installed-for-tests: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[all,dev]'
	touch $@ .venv/installed
