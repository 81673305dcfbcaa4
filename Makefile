PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PYTEST := pytest -n auto --dist loadfile

.PHONY: demo test test-slow test-gpu test-exports test-browser lint differential real-code mended-bugs vscode

# tf-lint exits with 1 when it finds something, and the example is there to be found out.
demo: $(INSTALLED)
	$(BIN)/tf-lint examples/classifier; test $$? -eq 1
	TF_CPP_MIN_LOG_LEVEL=3 $(BIN)/tf-lint verify examples/classifier/train.py; test $$? -eq 1

# COVERAGE=1 also measures branch coverage, and fails below the floor in pyproject.toml.
test: $(INSTALLED)
ifdef COVERAGE
	$(BIN)/coverage erase
	$(BIN)/coverage run -m $(PYTEST) -m 'not slow'
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report
else
	$(BIN)/python -m $(PYTEST) -m 'not slow'
endif

# The sweeps, such as every fixture and table on real TensorFlow, and the fresh installations.
test-slow: $(INSTALLED)
	$(BIN)/python -m $(PYTEST) -m slow

# The tests that need an NVIDIA GPU. They get their own virtualenv, since .venv's TensorFlow is for the CPU.
GPU_VENV := .venv/gpu
test-gpu:
	@nvidia-smi -L 2>/dev/null | grep -q GPU || \
		{ echo "make test-gpu needs an NVIDIA GPU and its driver, and nvidia-smi finds none." >&2; exit 1; }
	$(MAKE) $(GPU_VENV)/.installed
	TF_LINT_TEST_GPU=1 $(GPU_VENV)/bin/python -m pytest tests/runtime/test_devices.py -k on_a_gpu

$(GPU_VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(GPU_VENV)
	$(GPU_VENV)/bin/python -m pip install --quiet --editable . 'tensorflow[and-cuda]' pytest hypothesis
	touch $@

# `verify --export` on more programs than `make test` has time for, and with ai-edge-litert too.
test-exports: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --upgrade --no-deps --target .venv/litert ai-edge-litert backports.strenum
	TF_LINT_TEST_LITERT=$(CURDIR)/.venv/litert $(BIN)/python -m pytest tests/runtime/test_export_survey.py

# Opens the HTML reports in headless Chromium. `make test` skips that where there is none.
test-browser: $(INSTALLED)
	TF_LINT_TEST_BROWSER=1 $(BIN)/python -m pytest tests/runtime/test_pages.py

# Compares the linter with TensorFlow on 2,000 fresh programs. Other options go in ARGS.
differential: $(INSTALLED)
	$(BIN)/python -m benchmarks.differential $(ARGS)

# Holds the findings on pinned public code against our labels.
# It gets a virtualenv with no TensorFlow, which would otherwise choose the release for every project.
BARE_VENV := .venv/bare
real-code: $(BARE_VENV)/.installed
	$(BARE_VENV)/bin/python -m benchmarks.real_code $(ARGS)

# Counts the bugs that are found at the commit before their maintainers mended them.
mended-bugs: $(BARE_VENV)/.installed
	$(BARE_VENV)/bin/python -m benchmarks.real_code.mended $(ARGS)

$(BARE_VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(BARE_VENV)
	$(BARE_VENV)/bin/python -m pip install --quiet --editable .
	touch $@

# Builds the VS Code extension, as dist/tf-lint.vsix. It needs Node.js 20.
vscode:
	mkdir -p dist
	cd editors/vscode && npm install --no-audit --no-fund && npm run package

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
