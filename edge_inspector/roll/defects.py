"""A defect's whole life, as one state machine.

In go sightings, people's calls, the marker's place and roll ends. Out come events: what to record, when to alarm or
stop, and when to fire the marker. Marks go by the cloth's position, never by the time since a defect was seen.
"""

import math
from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Literal, NamedTuple

from edge_inspector.roll.coverage import Coverage
from edge_inspector.roll.kinds import ACTIONS, CONSTRUCTION_KINDS, Action, Response, reaches
from edge_inspector.roll.patches import Patch, around, between, grown, holds, length_mm, middle_mm, size_mm, touches
from edge_inspector.roll.repeats import LEAST_REPEATS, are_alike, find_repeats, source_of
from edge_inspector.roll.tracking import NEAR_MM, STANDS_OUT, YARN_GAP_MM, Sighting, Track, Tracker, runs

SAME_SPOT_MM = 4.0  # defects this close along the roll share one mark
LATEST_MM = 25.0  # a mark that would land further behind its defect is not made
_INTO_DEFECT_MM = 10.0
_WORSE = 1.5  # times the score at which it was called false
_BROKEN_END_MM = 100.0

Mark = Literal["none", "pending", "marked", "missed"]


@dataclass(eq=False, kw_only=True)
class Defect(Track):
    kind: str
    style: str
    camera: str
    found_at: float
    action: Action = "ignore"  # the most that has been done about it
    mark: Mark = "none"
    mark_mm: float | None = None  # None once its place on the cloth is lost
    revision: int = 0  # goes up when it has ended, if it has grown since the plant heard of it
    false_at_score: float | None = None
    is_confirmed: bool = False
    signed_off_to_mm: float | None = None  # its cause is mended, and cloth woven before that reaches this far
    core: Patch | None = None  # what reached the mark level first, without the faint fringe
    votes: Counter[str] = field(default_factory=Counter)  # for its kind, by each sighting's score
    note: str = ""
    has_alarmed: bool = False
    excused_mm: float = 0.0  # of its length, by the stop rule for running defects

    @property
    def counts(self) -> bool:
        return self.false_at_score is None and (self.is_confirmed or reaches(self.action, "record"))

    def takes(self, sighting: Sighting) -> bool:
        if self.kind != sighting.kind and (self.kind in CONSTRUCTION_KINDS or sighting.kind in CONSTRUCTION_KINDS):
            return False
        if self.false_at_score is not None and sighting.score > _WORSE * self.false_at_score:
            return False
        if self.kind in CONSTRUCTION_KINDS:
            is_as_sure = (sighting.level == "sure") == (self.core is not None) or self.is_confirmed
            return is_as_sure and touches(grown(self.patch, YARN_GAP_MM, math.inf), sighting.patch)
        if self.signed_off_to_mm is not None and sighting.patch.start_mm > self.signed_off_to_mm:
            return False
        # A call covers what the person saw, and more of the same yarn.
        is_same = runs(self.patch) or holds(grown(self.patch, NEAR_MM / 3, NEAR_MM / 3), sighting.patch)
        return (is_same or self.false_at_score is None) and super().takes(sighting)

    def name(self, sightings: list[Sighting]) -> None:
        for sighting in sightings:
            if sighting.level != "candidate":
                # `other` is also what a look says when it was in doubt, or had no time to name.
                self.votes[sighting.kind] += round((40 if sighting.kind == "other" else 100) * sighting.score)
                self.note = sighting.note
        self.kind = max(self.votes, key=self.votes.__getitem__, default=self.kind)
        if runs(self.patch) and length_mm(self.patch) > _BROKEN_END_MM and self.kind in ("other", "knot", "pick"):
            self.kind = "end"


@dataclass(frozen=True)
class Policy:
    response: Callable[[str, str], Response]  # to a kind, on a style
    has_marker: bool = True
    repeat_lengths_mm: Mapping[str, float] = field(default_factory=dict)
    running_length_mm: float | None = None
    defects: int | None = None  # so many within the next length stop the loom
    within_mm: float = 1000.0
    sign_off_mm: float = 500.0


class Recorded(NamedTuple):
    defect: Defect
    first_seen: Sighting | None = None  # given when the defect is new
    is_urgent: bool = False  # a restart must not forget it


class CandidateNoted(NamedTuple):
    candidate: Track
    is_dropped: bool = False


class Alarmed(NamedTuple):
    defect: Defect
    cause: Literal["defect", "repeat", "running", "too_many", "shade_or_lamp"]
    stops: bool = False
    length_mm: float | None = None  # the period, the defect's length, or the length that holds too many
    source: str | None = None  # of a repeat
    seen_s: float | None = None


class Missed(NamedTuple):
    defect: Defect
    why: str


class Fired(NamedTuple):
    place_mm: float


Event = Recorded | CandidateNoted | Alarmed | Missed | Fired


def mark_place_mm(defect: Patch) -> float:
    """The middle of a short defect, or just inside the head of a long one."""
    return min(middle_mm(defect), defect.start_mm + _INTO_DEFECT_MM)


class Defects:
    """It holds those that the cloth could still run back over, beginning with `defects` and `candidates`."""

    def __init__(
        self,
        coverage: Coverage[Any],
        policy: Policy,
        new_id: Callable[[type], int],
        now: Callable[[], float],
        defects: Iterable[Defect] = (),
        candidates: Iterable[Track] = (),
    ) -> None:
        self._coverage, self._policy, self._new_id, self._now = coverage, policy, new_id, now
        self._defects: Tracker[Defect] = Tracker(self._roll_to_match)
        self._candidates: Tracker[Track] = Tracker(self._roll_to_match)
        self._told: dict[Defect, Patch] = {}  # those still growing, as the plant last heard of them
        self._crowd: list[Defect] = []  # those that count towards the stop rule for too many
        self._unmarked: set[Defect] = set()  # pending, or missed until the cloth runs back
        self._inked_mm: list[float] = []
        self._landing_mm = -math.inf
        self._events: list[Event] = []
        for candidate in candidates:
            self._candidates.keep(candidate)
        for defect in defects:
            self._restore(defect)
        if not policy.has_marker:
            self.give_up_marks("the marker was taken out of use")

    @property
    def next_mark_mm(self) -> float:
        return min((place_mm for place_mm, defect in self._marks() if defect.mark == "pending"), default=math.inf)

    @property
    def needs_marker(self) -> bool:
        return bool(self._unmarked)

    def take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def is_known(self, sighting: Sighting) -> bool:
        return self._defects.find(sighting) is not None

    def see(self, sightings: Iterable[Sighting]) -> None:
        parts = [part for sighting in sightings for part in self._on_each_roll(sighting)]
        parts = [part for part in parts if self._coverage.roll_at(middle_mm(part.patch)).admits(part.style)]
        newest_id = next(reversed(self._defects.tracks), 0)
        for defect, seen in self._defects.add(filter(self._is_defect, parts), self._start_defect).items():
            self._told.setdefault(defect, defect.patch)
            self._drop_glimpses(seen)
            strongest = max(seen, key=lambda one: one.score)
            defect.name(seen)
            self._events.append(Recorded(defect, strongest if defect.id > newest_id else None))
            self._respond(defect, [one for one in seen if one.level == "sure"])
        faint = [part for part in parts if part.level == "candidate" and not self.is_known(part)]
        self._events += map(CandidateNoted, self._candidates.add(faint, self._start_candidate))

    def judge(self, defect_id: int, called_false: bool, confirmed: bool, signed_off: bool) -> None:
        """Follow a person's calls. Ink that can still be placed is planned or withheld."""
        if defect := self._defects.tracks.get(defect_id):
            self._note_calls(defect, called_false, confirmed, signed_off)
            if not defect.counts and defect.mark == "pending":
                defect.mark = "none"
            elif defect.counts and defect.mark == "none" and self._wants_ink(defect):
                is_ahead = defect.mark_mm is not None and defect.mark_mm > self._landing_mm
                defect.mark = "pending" if is_ahead and self._policy.has_marker else "none"
            self._note_mark(defect, defect.mark)

    def advance_marker(self, landing_mm: float, is_ready: bool) -> None:
        """`landing_mm` is where ink would land if the marker fired now."""
        self._landing_mm, has_fired = landing_mm, False
        for place_mm, defect in sorted(self._marks(), key=lambda mark: mark[0]):
            if place_mm > landing_mm:
                if defect.mark == "missed":  # the cloth has run back
                    self._note_mark(defect, "pending")
            elif defect.mark == "missed":
                continue
            elif self._is_inked(place_mm):
                self._note_mark(defect, "marked")
            elif landing_mm - place_mm > LATEST_MM:
                self._note_mark(defect, "missed")
                self._events.append(Missed(defect, "it had passed the marker"))
            elif has_fired or is_ready:
                if not has_fired and not self._is_inked(landing_mm):
                    has_fired = True
                    insort(self._inked_mm, landing_mm)
                    self._events.append(Fired(landing_mm))
                self._note_mark(defect, "marked")

    def give_up_marks(self, why: str) -> None:
        """Ink in the wrong place misleads, so no defect so far is marked once their places have become uncertain."""
        for defect in self._defects.tracks.values():
            if defect.mark == "none":
                defect.mark_mm = None
        for _, defect in self._marks():
            if defect.mark == "pending":
                self._events.append(Missed(defect, why))
            defect.mark_mm = None
            self._note_mark(defect, "missed")

    def follow_cut(self, ended_id: int) -> None:
        """A roll has ended. What lies past the cut goes to the next, and what runs across it is on both."""
        roll = self._coverage.roll
        for candidate in self._candidates.tracks.values():
            if candidate.roll_id == ended_id and middle_mm(candidate.patch) >= roll.origin_mm:
                candidate.roll_id = roll.id
                self._events.append(CandidateNoted(candidate))
        for defect in [one for one in self._defects.tracks.values() if one.roll_id == ended_id]:
            if defect.patch.end_mm <= roll.origin_mm:
                continue
            parts = self._on_each_roll(Sighting(defect.patch, defect.score, defect.shape))
            if len(parts) > 1:
                self._split(defect, parts[0].patch)
            else:
                defect.roll_id = self._coverage.roll_at(middle_mm(parts[0].patch)).id
            self._events.append(Recorded(defect))
        self.finish_before(math.inf)

    def finish_before(self, place_mm: float) -> None:
        """Defects that end well before this place have stopped growing; the plant hears of those that grew."""
        for defect in [defect for defect in self._told if defect.patch.end_mm + YARN_GAP_MM < place_mm]:
            if any(abs(now - then) > NEAR_MM for now, then in zip(defect.patch, self._told.pop(defect), strict=True)):
                defect.revision += 1
                self._events.append(Recorded(defect))

    def forget_before(self, place_mm: float) -> None:
        self._defects.forget_before(place_mm)
        self._candidates.forget_before(place_mm)
        self._unmarked = {defect for defect in self._unmarked if defect.id in self._defects.tracks}
        self._crowd = [defect for defect in self._crowd if defect.id in self._defects.tracks]
        del self._inked_mm[: bisect_left(self._inked_mm, place_mm)]

    def _restore(self, defect: Defect) -> None:
        self._defects.keep(defect)
        defect.has_alarmed, defect.excused_mm = reaches(defect.action, "alarm"), length_mm(defect.patch)
        defect.votes[defect.kind] = round(200 * defect.score)
        defect.core = defect.patch if reaches(defect.action, "record") else None
        if defect.mark == "marked" and defect.mark_mm is not None:
            insort(self._inked_mm, defect.mark_mm)
        elif defect.mark != "none" and defect.mark_mm is not None and defect.counts:
            self._unmarked.add(defect)

    def _roll_to_match(self, patch: Patch) -> int | None:
        """A spot at the very cut is one defect, whichever side of it each sighting falls."""
        return None if length_mm(patch) <= 2 * NEAR_MM else self._coverage.roll_at(middle_mm(patch)).id

    def _on_each_roll(self, sighting: Sighting) -> list[Sighting]:
        """Its parts, newest roll first."""
        parts = [part for _, part in self._coverage.split(sighting.patch) if length_mm(part) > NEAR_MM / 2]
        if length_mm(sighting.patch) <= 2 * NEAR_MM or parts in ([], [sighting.patch]):
            return [sighting]
        return [replace(sighting, patch=part, core=None) for part in parts]

    def _is_defect(self, sighting: Sighting) -> bool:
        """A faint sighting beside a defect would drag its outline away, so only more of a running one joins."""
        if sighting.level != "candidate":
            return True
        defect = self._defects.find(sighting)
        return defect is not None and defect.shape == sighting.shape == "warpwise"

    def _place(self, sighting: Sighting, kind: type) -> dict[str, Any]:
        roll = self._coverage.roll_at(middle_mm(sighting.patch))
        outline = {"patch": sighting.patch, "score": sighting.score, "shape": sighting.shape}
        return {"id": self._new_id(kind), "roll_id": roll.id} | outline

    def _start_candidate(self, sighting: Sighting) -> Track:
        return Track(**self._place(sighting, Track))

    def _start_defect(self, sighting: Sighting) -> Defect:
        return Defect(
            **self._place(sighting, Defect),
            kind=sighting.kind,
            style=sighting.style,
            camera=sighting.camera,
            found_at=self._now(),
            mark_mm=mark_place_mm(sighting.patch),
        )

    def _drop_glimpses(self, seen: list[Sighting]) -> None:
        """Candidates that were the first sight of this defect."""
        for area in (grown(sighting.patch, NEAR_MM, NEAR_MM) for sighting in seen):
            for candidate in self._candidates.near(area):
                if holds(area, candidate.patch):
                    self._candidates.remove(candidate)
                    self._events.append(CandidateNoted(candidate, is_dropped=True))

    def _split(self, defect: Defect, ahead: Patch) -> None:
        """The part past the cut is a defect of its own, with its own mark. The weaver has heard of it already."""
        rest = replace(defect, id=self._new_id(Defect), roll_id=self._coverage.roll.id, patch=ahead, revision=0)
        rest.votes = defect.votes.copy()
        rest.false_at_score, rest.is_confirmed, rest.signed_off_to_mm = None, False, None
        rest.excused_mm, rest.core, rest.mark_mm = length_mm(ahead), defect.core and ahead, mark_place_mm(ahead)
        defect.patch = between(defect.patch, -math.inf, ahead.start_mm)
        defect.parts = [defect.patch]
        self._defects.keep(rest)
        self._events.append(Recorded(rest, Sighting(ahead, rest.score, rest.shape)))
        self._note_mark(rest, "pending" if self._policy.has_marker and reaches(rest.action, "mark") else "none")

    def _respond(self, defect: Defect, sure: list[Sighting]) -> None:
        self._aim(defect, sure)
        response, counted = self._policy.response(defect.style, defect.kind), defect.counts
        before, action = defect.action, response.action_for(size_mm(defect.patch), defect.core is not None)
        defect.action = max(before, action, key=ACTIONS.index)
        is_measured = defect.kind in CONSTRUCTION_KINDS
        if is_measured and defect.action == "doubt" != before:
            defect.has_alarmed = True
            self._events.append(Alarmed(defect, "shade_or_lamp"))
        if not defect.counts:
            return
        if (
            self._policy.has_marker
            and defect.mark == "none"
            and reaches(action, "mark")
            and not reaches(before, "mark")
        ):
            if defect.mark_mm is None or (sure and defect.mark_mm < self._landing_mm):  # it has grown to its least size
                defect.mark_mm = mark_place_mm(sure[0].patch if sure else defect.patch)
            self._note_mark(defect, "pending")
        if not counted and not is_measured:
            self._check_repeat(defect)
        stops = defect.action == "stop" != before
        if stops or (reaches(action, "alarm") and not defect.has_alarmed and not response.quiet):
            defect.has_alarmed = True
            seen_s = min((one.seen_s for one in sure), default=None)
            self._events.append(Alarmed(defect, "defect", stops, seen_s=seen_s))
        if not counted and not is_measured:
            self._check_crowd(defect)
        if not is_measured:
            self._check_length(defect)

    def _aim(self, defect: Defect, sure: list[Sighting]) -> None:
        """Ink goes where it first reached the mark level, or on a much stronger part close by."""
        if defect.mark in ("marked", "missed") or (defect.core and defect.mark_mm is None):
            return
        for sighting in sure:
            part = sighting.core or sighting.patch
            if defect.core is None:
                defect.core = part
            elif touches(grown(defect.core, NEAR_MM, NEAR_MM), part) and STANDS_OUT * sighting.score >= defect.score:
                defect.core = around(defect.core, part)
            elif sighting.score >= defect.score and not runs(defect.patch):
                defect.core = part
        if sure and defect.core:
            defect.mark_mm = mark_place_mm(defect.core)

    def _check_repeat(self, defect: Defect) -> None:
        """A repeat alarms once, when it is recognised. Its later defects are inked in silence."""
        recent = islice(reversed(self._defects.tracks.values()), 500)
        alike = {one.id: one.patch for one in recent if one.counts and are_alike(defect.patch, one.patch)}
        for repeat in find_repeats(dict(islice(alike.items(), 3 * LEAST_REPEATS))):
            if defect.id in repeat.defect_ids:
                defect.has_alarmed = True
                if len(repeat.defect_ids) == LEAST_REPEATS:
                    source = source_of(repeat.period_mm, self._policy.repeat_lengths_mm)
                    self._events.append(Alarmed(defect, "repeat", False, repeat.period_mm, source))

    def _check_crowd(self, defect: Defect) -> None:
        """Once this rule has tripped it takes as many again, so the loom can be restarted."""
        most, within_mm = self._policy.defects, self._policy.within_mm
        if most is None:
            return
        self._crowd.append(defect)
        places = (one.patch.start_mm for one in self._crowd if one.counts)
        near = sorted(place for place in places if abs(place - defect.patch.start_mm) <= within_mm)
        if any(last - first <= within_mm for first, last in zip(near, near[most - 1 :], strict=False)):
            self._crowd.clear()
            self._events.append(Alarmed(defect, "too_many", True, within_mm))

    def _check_length(self, defect: Defect) -> None:
        limit_mm, length = self._policy.running_length_mm, length_mm(defect.patch)
        if limit_mm and defect.signed_off_to_mm is None and length - defect.excused_mm > limit_mm:
            defect.excused_mm = length
            self._events.append(Alarmed(defect, "running", True, length))

    def _note_calls(self, defect: Defect, called_false: bool, confirmed: bool, signed_off: bool) -> None:
        defect.false_at_score = (defect.false_at_score or defect.score) if called_false else None
        defect.is_confirmed, defect.excused_mm = confirmed, length_mm(defect.patch)
        reach_mm = defect.signed_off_to_mm or defect.patch.end_mm + self._policy.sign_off_mm
        defect.signed_off_to_mm = reach_mm if signed_off else None

    def _wants_ink(self, defect: Defect) -> bool:
        if defect.action != "doubt":
            return reaches(defect.action, "mark")
        return reaches(self._policy.response(defect.style, defect.kind).action_for(size_mm(defect.patch), True), "mark")

    def _marks(self) -> list[tuple[float, Defect]]:
        return [(defect.mark_mm, defect) for defect in self._unmarked if defect.mark_mm is not None]

    def _note_mark(self, defect: Defect, mark: Mark) -> None:
        defect.mark = mark
        if mark in ("pending", "missed") and defect.mark_mm is not None and defect.counts:
            self._unmarked.add(defect)
        else:
            self._unmarked.discard(defect)
        self._events.append(Recorded(defect, is_urgent=True))

    def _is_inked(self, place_mm: float) -> bool:
        index = bisect_left(self._inked_mm, place_mm - SAME_SPOT_MM)
        return index < len(self._inked_mm) and self._inked_mm[index] <= place_mm + SAME_SPOT_MM
