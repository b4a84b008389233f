"""One contract for both GPIO drivers. Each runs on its real library, above a stand-in for the kernel."""

import fcntl
import importlib
import struct
from collections import deque
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_inspector.errors import InputError
from edge_inspector.hardware import kernel_encoder
from edge_inspector.hardware.devices import Board
from edge_inspector.hardware.kernel_encoder import KernelEncoder
from edge_inspector.hardware.pins import chips
from edge_inspector.hardware.switches import DEBOUNCE_S, Input, Output
from edge_inspector.settings.wiring import GpioSettings, HealthySettings, InputSettings
from edge_inspector.simulation.clock import VirtualClock

QUADRATURE = ((1, 1), (0, 1), (0, 0), (1, 0))


class Lgpio:
    driver = "gpiozero"

    def __init__(self, monkeypatch):
        monkeypatch.syspath_prepend(Path(__file__).parent / "stand_ins")
        self._lgpio = importlib.reload(importlib.import_module("lgpio"))
        self.driven = self._lgpio.driven

    def apply(self, pin, level):
        if self._lgpio.levels[pin] != level:
            self._lgpio.levels[pin] = level
            self._lgpio.watchers.get(pin, lambda *_: None)(0, pin, level, 0)


class Gpiod:
    driver = "gpiod"

    def __init__(self, monkeypatch):
        self._gpiod = pytest.importorskip("gpiod")
        monkeypatch.setattr(self._gpiod, "request_lines", self._request)
        self.driven, self._levels, self._edges, self._number = [], {}, deque(), 0

    def apply(self, pin, level):
        if self._levels[pin] != level:
            self._levels[pin], self._number = level, self._number + 1
            kind = self._gpiod.EdgeEvent.Type.RISING_EDGE if level else self._gpiod.EdgeEvent.Type.FALLING_EDGE
            self._edges.append(self._gpiod.EdgeEvent(kind.value, 0, pin, self._number, 0))

    def _request(self, path, config, consumer, event_buffer_size):
        if path != "/dev/gpiochip0":
            raise FileNotFoundError(2, "No such file or directory")
        ((pins, settings),), line, kernel = config.items(), self._gpiod.line, self
        self._edges = deque(maxlen=event_buffer_size)
        for pin in pins:
            self._levels[pin] = int(settings.bias == line.Bias.PULL_UP)
            if settings.direction == line.Direction.OUTPUT:
                self.driven.append((pin, settings.output_value.value))

        class Request(closing):
            offsets = pins

            def __enter__(self):
                return self

            def set_value(self, pin, value):
                kernel.driven.append((pin, value.value))

            def get_value(self, pin):
                return line.Value(kernel._levels[pin])

            def wait_edge_events(self, timeout):
                return bool(kernel._edges)

            def read_edge_events(self):
                return [kernel._edges.popleft() for _ in range(min(64, len(kernel._edges)))]

        return Request(SimpleNamespace(close=lambda: None))


@pytest.fixture(params=[Lgpio, Gpiod])
def kernel(request, monkeypatch):
    return request.param(monkeypatch)


def open_pins(kernel, chip=0):
    return closing(Board().pins(GpioSettings(driver=kernel.driver, chip=chip)))


def turn(kernel, from_quarter, to_quarter):
    step = 1 if to_quarter > from_quarter else -1
    for quarter in range(from_quarter + step, to_quarter + step, step):
        for pin, level in zip((5, 6), QUADRATURE[quarter % 4], strict=True):
            kernel.apply(pin, level)


def test_an_output_that_rests_high_never_dips_or_floats(kernel):
    with open_pins(kernel) as pins:
        write = pins.output(17, True)
        assert kernel.driven == [(17, 1)]
        write(False)
        write(True)
    assert kernel.driven == [(17, 1), (17, 0), (17, 1)]


@pytest.mark.parametrize("active_high", [False, True])
def test_an_input_rests_off_and_ignores_bounces(kernel, active_high):
    with open_pins(kernel) as pins:
        contact = Input(InputSettings(pin=16, active_high=active_high), pins)
        assert not contact.is_on
        presses = []
        for tick, on in enumerate([1, 0, 1, 0, 0, 0, 1, 1, 1, 1, 0, 1, 1, 1]):
            kernel.apply(16, int(on == active_high))
            presses += [tick] * contact.poll(tick * DEBOUNCE_S * 0.6)
        assert presses == [8]


def test_an_encoder_counts_both_ways_without_limit_and_does_not_creep_when_shaken(kernel):
    with open_pins(kernel) as pins:
        read_counts = pins.encoder(5, 6)
        turn(kernel, 0, 400)
        assert read_counts() == 100
        for reach in (1, 2, 3, 5, -1, -2, -3, -5) * 3:
            turn(kernel, 400, 400 + reach)
            turn(kernel, 400 + reach, 400)
        assert read_counts() == 100
        turn(kernel, 400, -200)
        assert read_counts() == -50


@pytest.mark.parametrize("quarters", [5000, 5001, 5002, 5003])
def test_edges_that_overflow_the_kernels_queue_are_still_counted(monkeypatch, quarters):
    kernel = Gpiod(monkeypatch)
    with open_pins(kernel) as pins:
        read_counts = pins.encoder(5, 6)
        turn(kernel, 0, -8)
        assert read_counts() == -2
        turn(kernel, -8, -quarters)
        assert read_counts() == -quarters / 4


def test_a_missing_chip_is_an_error_and_never_a_fall_back(kernel):
    with pytest.raises(InputError, match="gpiochip"), open_pins(kernel, chip=3) as pins:
        pins.output(17, False)


def evdev(axis):
    return lambda path: SimpleNamespace(absinfo=lambda code: axis, close=lambda: None)


@given(st.lists(st.integers(-4000, 4000)))
def test_the_kernels_count_is_followed_through_its_rollover(moves):
    axis = SimpleNamespace(value=9990, max=10_000)
    encoder, total = KernelEncoder("event0", evdev(axis)), 0
    for move in moves:
        axis.value, total = (axis.value + move) % axis.max, total + move
        assert encoder.read_counts() == total / 4


def test_the_overlays_default_of_24_steps_is_refused():
    with pytest.raises(InputError, match="steps=1000000,rollover"):
        KernelEncoder("event0", evdev(SimpleNamespace(value=0, max=24)))


def test_an_overlay_that_counts_whole_cycles_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_encoder, "INPUT_DEVICES", tmp_path)
    setting = tmp_path / "event0/device/device/of_node/rotary-encoder,steps-per-period"
    setting.parent.mkdir(parents=True)
    device = evdev(SimpleNamespace(value=0, max=10**6))
    setting.write_bytes(b"\0\0\0\1")
    with pytest.raises(InputError, match="steps-per-period=4"):
        KernelEncoder("event0", device)
    setting.write_bytes(b"\0\0\0\4")
    assert KernelEncoder("event0", device).read_counts() == 0


def test_the_header_is_found_by_its_label(tmp_path, monkeypatch):
    labels = {"gpiochip0": "gpio-brcmstb@107d508500", "gpiochip15": "pinctrl-rp1", "gpiochip2": "ft232h"}
    for name in labels:
        (tmp_path / name).touch()

    def chip_info(device, request, buffer):
        name = Path(device.name).name
        return struct.pack("32s32sI", name.encode(), labels[name].encode(), 54)

    monkeypatch.setattr(chips, "DEVICES", tmp_path)
    monkeypatch.setattr(fcntl, "ioctl", chip_info)
    found = [chips.find_chip(GpioSettings(chip=chip).chip) for chip in (None, "ft232h", "4", "/dev/gpiochip3")]
    assert found == [15, 2, 4, 3]
    with pytest.raises(InputError, match=r"no chip is labelled rp2.*pinctrl-rp1"):
        chips.find_chip("rp2")


def test_a_heartbeat_beats_only_while_it_is_renewed():
    clock, levels = VirtualClock(), []
    pins = SimpleNamespace(output=lambda pin, level: lambda high: levels.append((round(clock.now() - 1000, 2), high)))
    with closing(Output("healthy", HealthySettings(pin=24, pulses_per_s=2), pins, clock)) as healthy:
        for _ in range(10):
            healthy.set(True, 0.7)
            clock.sleep(0.1)
        clock.sleep(5)
    assert levels == [*((beat / 4, beat % 2 == 0) for beat in range(7)), (1.6, False)]
