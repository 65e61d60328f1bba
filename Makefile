PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# The ROS wheels set these for their own environment, and they break any other.
unexport _ROS_WHEELS_BOOTSTRAP_COMPLETE
# The test tools are installed uncompiled, and many tests start a Python of their own.
unexport PYTHONDONTWRITEBYTECODE

BUILD_INPUTS := pyproject.toml setup.py CMakeLists.txt package.xml \
	$(wildcard msg/* srv/* action/*) $(shell find cmake -type f)

.PHONY: setup demo test lint test-nodes test-training test-core

setup: $(VENV)/.product

demo: setup
	$(BIN)/aqua demo

# Graph tests mostly wait on real time, so the parts run side by side.
test: $(VENV)/.tools
	OMP_NUM_THREADS=1 $(MAKE) --jobs=3 --output-sync --keep-going \
		test-training test-nodes test-core lint

# Status 5 means that nothing was collected, as where there is no ROS.
test-nodes test-training: test-%: $(VENV)/.tools
	$(BIN)/pytest test/$* || test $$? = 5

test-core: $(VENV)/.tools
	$(BIN)/pytest --ignore=test/nodes --ignore=test/training

lint: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: $(BUILD_INPUTS) | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

# This installs the product too, so the messages are compiled only once.
$(VENV)/.tools: $(BUILD_INPUTS) | $(BIN)/pip
	$(BIN)/pip install --no-compile --editable ".[dev,train]"
	touch $@ $(VENV)/.product
