PYTHON ?= python3
# Add cuda or tpu for an accelerator: make install EXTRAS=dev,cuda
EXTRAS ?= dev
BIN := .venv/bin
PIP := pip
PYTEST := $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile --no-loadscope-reorder
TIER ?= cpu
MAZE := pointmaze-giant-navigate-v0

.PHONY: install quickstart quickstart-arl reproduce-tables tables test test-all lint bench check-accelerator weights

.DEFAULT_GOAL := install

.venv/installed: pyproject.toml
	$(MAKE) install

install:
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m $(PIP) install --quiet --editable '.[$(EXTRAS)]'
	$(BIN)/python -m $(PIP) install --quiet --no-deps 'ogbench>=1.2,<2' dm_control # see pyproject.toml
	touch .venv/installed

quickstart: .venv/installed
	$(BIN)/goalzero-train --config=market:tuned --workdir=runs/quickstart-market
	$(BIN)/goalzero-evaluate --episodes=1000 --policies=optimal,runs/quickstart-market,best-first,fixed-plan,even-learned:runs/quickstart-market,greedy --figure=runs/quickstart-market/search.png

quickstart-arl: .venv/installed
	$(BIN)/arl-dataset --task=$(MAZE) --data_dir=data
	$(BIN)/arl-train --config=arl:cpu-plus --config.task=$(MAZE) --config.batch=512 --config.train.updates=600 --data_dir=data --workdir=runs/quickstart-maze

reproduce-tables: .venv/installed
	$(BIN)/goalzero-tables --tier=$(TIER) $(if $(TABLES),--tables=$(TABLES)) $(if $(POWER2500),--power2500="$(POWER2500)") $(ARGS)

tables: .venv/installed
	$(BIN)/goalzero-tables --render --docs=docs

test: .venv/installed
	$(PYTEST) -m "not slow"

test-all: .venv/installed
	$(PYTEST)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

weights: .venv/installed
	$(BIN)/goalzero-train --config=aim:tuned --seeds=0,1,2,3,4 --workdir=runs/aim
	$(BIN)/goalzero-train --config=sop:tuned --seeds=0,1,2,3,4 --workdir=runs/sop
	$(BIN)/python -m experiments.ship_weights runs/aim runs/sop

bench: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	$(BIN)/python -m experiments.bench $(if $(ONLY),--only=$(ONLY)) $(if $(GRAPH),--graph=$(GRAPH))

check-accelerator: .venv/installed
	$(BIN)/python -m experiments.check_accelerator $(ARGS)
