"""Finding the cloth's place again after a restart.

A strip of the picture is kept whenever the cloth comes to rest, and now and then while marks wait on slow cloth. If the
first frame after a restart shows that cloth, the roll and its pending marks go on exactly. If not, an unknown length
passed unseen, and the record says so.
"""

import base64
import logging

import cv2
import numpy as np

from edge_inspector.imaging.orientation import upright
from edge_inspector.imaging.travel import Strip, measure_shift
from edge_inspector.line.roll_record import RollRecord
from edge_inspector.line.shot import Shot
from edge_inspector.line.travel import Travel
from edge_inspector.settings.schema import Settings

log = logging.getLogger(__name__)


def park(roll: RollRecord, shot: Shot, every_mm: float) -> None:
    parked = roll.recall("parked")
    if parked is None or abs(parked["position_mm"] - shot.position_mm) > every_mm:
        png = cv2.imencode(".png", _strip(shot).pixels)[1].tobytes()
        roll.remember("parked", {"position_mm": shot.position_mm, "png": base64.b64encode(png).decode()})


def place_cloth(roll: RollRecord, travel: Travel, settings: Settings, shot: Shot | None, now_s: float) -> bool:
    """Tie the first frame, or the lack of one, to a place on the roll. Returns whether earlier places still hold."""
    now_mm = shot.position_mm if shot else travel.at(now_s)
    usual_mm = settings.cameras[0].view_length_mm
    view_mm = shot.length_mm if shot else usual_mm  # a replay's pictures may be of any size
    if not roll.is_resumed:
        roll.start_at(roll.origin_mm + (now_mm + (usual_mm - view_mm) / 2 if shot else 0.0))
        return True
    if shot and (position_mm := _recognise(roll, shot)) is not None:
        travel.shift(position_mm - now_mm)
        return True
    travel.shift(roll.end_mm + settings.decided_within_mm() + 2 * view_mm - now_mm)
    message = "an unknown length of cloth passed while the inspector was not running"
    log.warning(message)
    roll.open_fault("restart", "restart", message)
    roll.extend_to(roll.end_mm + view_mm)
    roll.close_fault("restart")
    return False


def _recognise(roll: RollRecord, shot: Shot) -> float | None:
    """The position at which the shot was taken, if it shows the cloth that was parked."""
    parked = roll.recall("parked")
    pixels = parked and cv2.imdecode(np.frombuffer(base64.b64decode(parked["png"]), np.uint8), cv2.IMREAD_GRAYSCALE)
    shift_px = None if pixels is None else measure_shift(Strip(pixels), _strip(shot))
    return None if shift_px is None else parked["position_mm"] + shift_px * shot.camera.mm_per_px


def _strip(shot: Shot) -> Strip:
    return Strip.of(upright(shot.image, shot.camera.cloth_moves))
