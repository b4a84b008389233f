"""Runs a TFLite network on whole frames, through LiteRT or its forerunner tflite-runtime."""

import numpy as np

from edge_inspector.detection.flatten import STEPS_PER_DEVIATION
from edge_inspector.detection.grid import ALIGN_PX
from edge_inspector.quiet import native_chatter_silenced

try:
    from ai_edge_litert.interpreter import Interpreter
except ImportError:
    from tflite_runtime.interpreter import Interpreter  # type: ignore[no-redef]


class Network:
    """A fully convolutional network. It takes each frame in one piece, so there are no tiles and no seams."""

    _announced = False  # LiteRT prints a line about XNNPACK the first time in a process

    def __init__(self, model: bytes, threads: int) -> None:
        self._shape: tuple[int, ...] = ()
        self._interpreter = Interpreter(model_content=model, num_threads=threads)
        (self._input,), (self._output,) = self._interpreter.get_input_details(), self._interpreter.get_output_details()
        if not Network._announced:
            with native_chatter_silenced():
                self.run(np.zeros((ALIGN_PX, ALIGN_PX), np.int8))
            Network._announced = True

    def run(self, image: np.ndarray) -> np.ndarray:
        """An int8 image of whole strides in, at STEPS_PER_DEVIATION; a float32 map out."""
        interpreter = self._interpreter
        if image.shape != self._shape:
            interpreter.resize_tensor_input(self._input["index"], (1, *image.shape, 1))
            interpreter.allocate_tensors()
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
