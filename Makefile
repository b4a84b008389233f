PYTHON ?= python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: demo test lint programs

demo: .venv/installed
	$(BIN)/python examples/demo.py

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

# The tests drive a real browser, MQTT broker and GStreamer, and check the service's files. Program:Debian's package.
PROGRAMS := chromium:chromium mosquitto:mosquitto openssl:openssl shellcheck:shellcheck systemd-analyze:systemd \
	nginx:nginx-light \
	gst-launch-1.0:gstreamer1.0-tools gst-launch-1.0:gstreamer1.0-plugins-base
programs:
	@PATH="$$PATH:/usr/sbin"; \
	for pair in $(PROGRAMS); do \
		command -v $${pair%:*} >/dev/null || missing="$$missing $${pair#*:}"; \
	done; \
	[ -z "$$missing" ] || { \
		$(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y $$missing; }
