"""The person at the loom, as calibration sees them."""

from typing import Protocol

import numpy as np


class Technician(Protocol):
    def tell(self, text: str) -> None: ...

    def wait_for(self, task: str) -> None:
        """Returns once the task is done."""

    def ask_mm(self, question: str, default: float | None = None) -> float: ...

    def show(self, name: str, picture: np.ndarray) -> None: ...
