"""Runs a TFLite network on whole frames, through LiteRT or its forerunner tflite-runtime."""

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import cv2
import numpy as np

from edge_inspector.detection.flatten import STEPS_PER_DEVIATION
from edge_inspector.quiet import native_chatter_silenced

try:
    from ai_edge_litert.interpreter import Interpreter
except ImportError:
    from tflite_runtime.interpreter import Interpreter  # type: ignore[no-redef]

_announcing, _announced = threading.Lock(), threading.Event()


def _allocate(interpreter: Interpreter) -> None:
    """LiteRT prints a line about XNNPACK the first time in a process."""
    with _announcing, nullcontext() if _announced.is_set() else native_chatter_silenced():
        interpreter.allocate_tensors()
        _announced.set()


class Network:
    """A fully convolutional network. It takes each frame in one piece, so there are no tiles and no seams."""

    def __init__(self, model: bytes, threads: int) -> None:
        self._shape: tuple[int, ...] = ()
        self._interpreter = Interpreter(model_content=model, num_threads=threads)
        (self._input,), (self._output,) = self._interpreter.get_input_details(), self._interpreter.get_output_details()

    def run(self, image: np.ndarray) -> np.ndarray:
        """An int8 image of whole strides in, at STEPS_PER_DEVIATION; a float32 map out."""
        interpreter = self._interpreter
        if image.shape != self._shape:
            interpreter.resize_tensor_input(self._input["index"], (1, *image.shape, 1))
            _allocate(interpreter)
            self._shape = image.shape
        if self._input["dtype"] == np.float32:
            image = image * np.float32(1 / STEPS_PER_DEVIATION)
        interpreter.set_tensor(self._input["index"], image[None, :, :, None])
        interpreter.invoke()
        output = interpreter.tensor(self._output["index"])()[0, :, :, 0].astype(np.float32)
        scale, zero = self._output["quantization"]
        if scale:
            output -= zero
            output *= scale
        return output


def _from_steps(values: np.ndarray, tensor: dict[str, Any]) -> np.ndarray:
    scale, zero = tensor["quantization"]
    if not scale:
        return values * np.float32(1 / STEPS_PER_DEVIATION)
    if (scale, zero) == (1 / STEPS_PER_DEVIATION, 0):
        return values
    return cv2.addWeighted(values, 1 / STEPS_PER_DEVIATION / scale, values, 0, zero).reshape(values.shape)


class Graph:
    """A network with several inputs and outputs, each in the order of its name."""

    def __init__(self, model: bytes) -> None:
        self._interpreter = Interpreter(model_content=model, num_threads=1)
        self._inputs, self.outputs = (
            sorted(details, key=lambda tensor: tensor["name"])
            for details in (self._interpreter.get_input_details(), self._interpreter.get_output_details())
        )
        self._shape: tuple[int, ...] = ()

    def run(self, inputs: Sequence[np.ndarray], stored: int = 0) -> list[np.ndarray]:
        """Each is rows x columns x channels: int8 at STEPS_PER_DEVIATION, or among the first `stored`, as stored."""
        interpreter = self._interpreter
        if inputs[0].shape != self._shape:
            for tensor, values in zip(self._inputs, inputs, strict=True):
                interpreter.resize_tensor_input(tensor["index"], (1, *values.shape))
            _allocate(interpreter)
            self._shape = inputs[0].shape
        for index, (tensor, values) in enumerate(zip(self._inputs, inputs, strict=True)):
            interpreter.set_tensor(tensor["index"], (values if index < stored else _from_steps(values, tensor))[None])
        interpreter.invoke()
        return [interpreter.get_tensor(tensor["index"])[0] for tensor in self.outputs]

    def in_units(self, values: np.ndarray, output: int) -> np.ndarray:
        """An output as float32."""
        scale, zero = self.outputs[output]["quantization"]
        return (values - np.float32(zero)) * np.float32(scale) if scale else values
