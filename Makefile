PYTHON ?= python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: demo test lint programs

demo: .venv/installed
	$(BIN)/python -m model_tools.demo demo

test: .venv/installed programs
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[train,dev]'
	touch $@

# The tests drive a real browser and a real MQTT broker, and check the service's files.
programs:
	@PATH="$$PATH:/usr/sbin"; \
	for program in chromium mosquitto shellcheck systemd-analyze; do \
		command -v $$program >/dev/null || missing="$$missing $${program%-analyze}"; \
	done; \
	[ -z "$$missing" ] || { \
		$(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y $$missing; }
