"""Which of a camera's frames to inspect: by distance, so that slow cloth costs little."""

from edge_inspector.line.shot import Shot

IDLE_LOOK_S = 2.0  # a frame is inspected at least this often, so a dead lamp is noticed on cloth that hardly moves
BLIND_LOOK_S = 0.5


class Sampler:
    def __init__(self, overlap: float) -> None:
        self.newest: Shot | None = None
        self._stride = 1 - overlap
        self._chosen: Shot | None = None

    def offer(self, shot: Shot, look_every_s: float) -> list[Shot]:
        """The frames to inspect, now that this one has come."""
        before, self.newest = self.newest, shot
        if before is None or self._chosen is None:
            return self._choose(shot)
        chosen = []
        if self._gone_mm(shot) > 0.95 * shot.length_mm and before is not self._chosen:
            chosen = self._choose(before)  # the cloth has leapt, or frames were lost: the one before closes the gap
        next_gone_mm = self._gone_mm(shot) + abs(shot.position_mm - before.position_mm)
        if next_gone_mm > self._stride * shot.length_mm or shot.time_s - self._chosen.time_s >= look_every_s:
            chosen += self._choose(shot)
        return chosen

    def second_look(self, first_mm: float | None, distance_mm: float) -> list[Shot]:
        """The newest frame, if it is the first to lie far enough from one that needs confirming."""
        if first_mm is None or self.newest is None or self._chosen is None:
            return []
        if abs(self._chosen.position_mm - first_mm) < distance_mm <= abs(self.newest.position_mm - first_mm):
            return self._choose(self.newest)
        return []

    def last_look(self) -> list[Shot]:
        return self._choose(self.newest) if self.newest and self.newest is not self._chosen else []

    def _gone_mm(self, shot: Shot) -> float:
        assert self._chosen is not None
        return abs(shot.position_mm - self._chosen.position_mm)

    def _choose(self, shot: Shot) -> list[Shot]:
        self._chosen = shot
        return [shot]
