"""Takes specks on the lens or sensor out of a flattened frame."""

import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.results import Box


class DustRemover:
    def __init__(self, bundle: Bundle) -> None:
        dust = bundle.manifest.dust
        self._frame_shape = dust.frame_shape if dust else None
        corners = dust.corners if dust else ()
        self._specks = [(top, left, bundle.arrays[f"dust/{index}"]) for index, (top, left) in enumerate(corners)]

    def clean(self, flat: np.ndarray, cloth: Box, frame_shape: tuple[int, ...]) -> None:
        """In place. Each speck is taken out only as far as it is there, so a cleaned lens leaves no ghost."""
        if frame_shape != self._frame_shape:
            return
        for top, left, speck in self._specks:
            top, left = top - cloth.y, left - cloth.x
            speck = speck[max(0, -top) :, max(0, -left) :]
            view = flat[max(0, top) :, max(0, left) :][: speck.shape[0], : speck.shape[1]]
            speck = speck[: view.shape[0], : view.shape[1]]
            if view.size:
                presence = float(np.vdot(view, speck)) / (float(np.vdot(speck, speck)) + 1e-6)
                view[:] = np.clip(np.rint(view - speck * min(max(presence, 0), 1.3)), -127, 127)
