"""The kinds of defect, what usually causes each, and what the line does about it."""

from dataclasses import dataclass
from typing import Literal, get_args

# Each does all that those before it do. `doubt` is for what scores under the mark level, and cannot be chosen.
Action = Literal["ignore", "doubt", "record", "alarm", "mark", "stop"]
ACTIONS: tuple[Action, ...] = get_args(Action)
_WHEN_SMALL: dict[Action, Action] = {"record": "ignore", "alarm": "record", "mark": "record", "stop": "mark"}

SEEN_KINDS = {
    "hole": "Look for a sharp or rough temple, roller or reed, or something that fell on the cloth.",
    "stain": "Look for oil or dirt dripping from above, or on a roller.",
    "end": "Look for a broken, slack or wrongly drawn end at that place across, and check its drop wire.",
    "pick": "Check the weft supply and the weft stop motion, and the let-off and take-up after a stop.",
    "knot": "It usually comes with the yarn, or is fly woven in. If there are many, check the yarn lot.",
    "seam": "Two pieces of cloth were joined here.",
    "other": "Look at its picture, then at the cloth.",
}
# Cloth that is measured to be outside its tolerance.
CONSTRUCTION_KINDS = {
    "picks": "Check the take-up's setting, and that its roller grips.",
    "ends": "Check the reed, the temples and the warp's tension.",
    "skew": "Check that the rollers are parallel, and the tension even from side to side.",
    "bow": "Check the temples, and the tension in the middle against the sides.",
    "width": "Check the temples and the weft's tension.",
    "shade": "Check for a change of yarn lot, or a stop mark.",
}
USUAL_CAUSES = SEEN_KINDS | CONSTRUCTION_KINDS


def reaches(action: Action, least: Action) -> bool:
    return ACTIONS.index(action) >= ACTIONS.index(least)


@dataclass(frozen=True)
class Response:
    action: Action = "mark"
    least_mm: float = 0.0  # a smaller defect is marked in place of a stop, recorded in place of an alarm, or ignored
    quiet: bool = False  # no lamp or buzzer, unless it stops the loom

    def action_for(self, size_mm: float, is_sure: bool) -> Action:
        action = self.action if size_mm >= self.least_mm else _WHEN_SMALL.get(self.action, self.action)
        return action if is_sure or action == "ignore" else "doubt"


def usual_response(kind: str) -> Response:
    """A knot or a slub leaves nothing to mend on the loom, so it is inked without calling the weaver.

    A change of construction has no one place to ink.
    """
    return Response("alarm") if kind in CONSTRUCTION_KINDS else Response(quiet=kind == "knot")
