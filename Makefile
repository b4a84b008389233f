PYTHON ?= python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: demo test lint programs boot-test

demo: .venv/installed
	$(BIN)/python examples/demo.py

test: .venv/installed programs $(BIN)/prometheus
	$(BIN)/python -c 'import gi' 2>/dev/null || $(BIN)/pip install --quiet --editable '.[genicam]'
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[train,dev]'
	touch $@

# The tests drive a real browser, MQTT broker, Modbus client, GStreamer and Aravis, and check the service's files.
# Each is a program or a file, then Debian's package.
PROGRAMS := chromium:chromium mosquitto:mosquitto openssl:openssl shellcheck:shellcheck systemd-analyze:systemd \
	nginx:nginx-light mbpoll:mbpoll pkg-config:pkg-config /usr/include/cairo:libcairo2-dev \
	/usr/include/gobject-introspection-1.0:libgirepository1.0-dev /usr/share/doc/gir1.2-aravis-0.8:gir1.2-aravis-0.8 \
	gst-launch-1.0:gstreamer1.0-tools gst-launch-1.0:gstreamer1.0-plugins-base
programs:
	@PATH="$$PATH:/usr/sbin"; \
	for pair in $(PROGRAMS); do \
		command -v $${pair%:*} >/dev/null || [ -e $${pair%:*} ] || missing="$$missing $${pair#*:}"; \
	done; \
	[ -z "$$missing" ] || { \
		$(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y $$missing; }

# Unpacked, since installing Debian's package would start a server.
$(BIN)/prometheus: | .venv/installed
	@command -v prometheus >/dev/null || { \
		apt-cache show prometheus >/dev/null 2>&1 || $(SUDO) apt-get update -qq; \
		scratch=$$(mktemp -d) && cd $$scratch && apt-get download -qq prometheus && dpkg-deb -x prometheus_*.deb . && \
		install usr/bin/prometheus "$(CURDIR)/$@" && rm -r $$scratch; }

# Boots Debian under qemu and tries the installer and the service there. It needs root, and is too slow for CI.
boot-test:
	@$(MAKE) --no-print-directory programs PROGRAMS="qemu-system-x86_64:qemu-system-x86 mmdebstrap:mmdebstrap"
	$(SUDO) python3.11 tests/boot/host.py build/boot
