"""Finding the cloth's place again after a restart.

A strip of the picture is kept whenever the cloth comes to rest, and now and then while marks wait on slow cloth. If the
first frame after a restart shows that cloth, the roll and its pending marks go on exactly. If not, an unknown length
passed unseen, and the record says so.
"""

import base64

import cv2
import numpy as np

from edge_inspector.imaging.orientation import upright
from edge_inspector.imaging.travel import Strip, measure_shift
from edge_inspector.line.roll_record import RollRecord
from edge_inspector.line.shot import Shot


def park(roll: RollRecord, shot: Shot, every_mm: float) -> None:
    parked = roll.recall("parked")
    if parked is None or abs(parked["position_mm"] - shot.position_mm) > every_mm:
        png = cv2.imencode(".png", _strip(shot).pixels)[1].tobytes()
        roll.remember("parked", {"position_mm": shot.position_mm, "png": base64.b64encode(png).decode()})


def recognise(roll: RollRecord, shot: Shot) -> float | None:
    """The position at which the shot was taken, if it shows the cloth that was parked."""
    parked = roll.recall("parked")
    pixels = parked and cv2.imdecode(np.frombuffer(base64.b64decode(parked["png"]), np.uint8), cv2.IMREAD_GRAYSCALE)
    shift_px = None if pixels is None else measure_shift(Strip(pixels), _strip(shot))
    return None if shift_px is None else parked["position_mm"] + shift_px * shot.camera.mm_per_px


def _strip(shot: Shot) -> Strip:
    return Strip.of(upright(shot.image, shot.camera.cloth_moves))
