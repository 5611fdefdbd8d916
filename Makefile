# Each target installs what it needs, into .venv/ and .tools/, and says so. None needs root.
export PATH := $(CURDIR)/.venv/bin:$(CURDIR)/.tools/bin:$(PATH)
unexport PYTHONDONTWRITEBYTECODE
BIN := .venv/bin
VENV := .venv/.installed
WORKERS ?= 3

.PHONY: demo test test-all lint lock tools

demo: $(VENV)
	@$(BIN)/python -m scripts.tools demo
	@$(BIN)/school demo

test: lint tools
	$(BIN)/pytest -q -n $(WORKERS) --dist worksteal

test-all: lint tools
	$(BIN)/pytest -q -n $(WORKERS) --dist worksteal -m ""

lint: $(VENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(VENV)
	scripts/lock.sh

tools: $(VENV)
	@$(BIN)/python -m scripts.tools test

$(VENV): requirements/dev.txt scripts/venv.sh
	@scripts/venv.sh
