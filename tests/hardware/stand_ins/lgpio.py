"""The part of lgpio that gpiozero's own pin factory calls, on a board that claims to be a Pi 5.

Each level that is driven is also appended to the file that LGPIO_LOG names, where it outlives the process.
"""

import os

import gpiozero.pins.local

gpiozero.pins.local.get_pi_revision = lambda: 0xC04170

SET_PULL_UP, SET_PULL_DOWN, SET_PULL_NONE = 32, 64, 128
RISING_EDGE, FALLING_EDGE, BOTH_EDGES = 1, 2, 3
_IS_OUTPUT = 2

modes, levels, watchers, driven = {}, {}, {}, []


class error(Exception):
    pass


class callback:
    def __init__(self, handle, gpio, edge, func):
        self._gpio, watchers[gpio] = gpio, func

    def cancel(self):
        del watchers[self._gpio]


def gpiochip_open(chip):
    if chip:
        raise error("can not open gpiochip")
    return 1


def gpio_claim_input(handle, gpio, flags=0):
    if modes.get(gpio) == _IS_OUTPUT:
        _log(gpio, "floating")
    modes[gpio], levels[gpio] = flags, int(flags == SET_PULL_UP)


def gpio_claim_output(handle, gpio, level=0):
    modes[gpio] = _IS_OUTPUT
    gpio_write(handle, gpio, level)


def gpio_write(handle, gpio, level):
    levels[gpio] = int(level)
    _log(gpio, int(level))


def gpio_read(handle, gpio):
    return levels[gpio]


def gpio_get_mode(handle, gpio):
    return modes[gpio]


def _do_nothing(*_):
    pass


gpiochip_close = gpio_free = gpio_claim_alert = gpio_set_debounce_micros = _do_nothing


def _log(gpio, level):
    driven.append((gpio, level))
    if path := os.environ.get("LGPIO_LOG"):
        with open(path, "a") as log:
            log.write(f"{gpio} {level}\n")
