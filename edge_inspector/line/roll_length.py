"""Ties the measure of travel to the rolls: where the first begins, how far each reaches, and what is unknown."""

from collections.abc import Callable, Collection
from dataclasses import replace

from edge_inspector.line.camera import Sensors, Shot
from edge_inspector.line.health import Health
from edge_inspector.line.logbook import Logbook
from edge_inspector.line.travel import Upset
from edge_inspector.line.watch import CameraWatch
from edge_inspector.settings.schema import Settings

STANDING_MM_PER_S = 0.3
_LOOM_PACE_MM_PER_S = 20.0  # faster cloth is out of view before a restart is over
_RESULT_WITHIN_S = 0.5  # cloth that left the view longer ago is on the roll, inspected or not


class RollLength:
    """`on_lost` is called before the cloth skips an unknown length, while the old places still hold."""

    def __init__(
        self,
        settings: Settings,
        sensors: Sensors,
        watches: Collection[CameraWatch],
        logbook: Logbook,
        health: Health,
        on_lost: Callable[[], None],
    ) -> None:
        self._settings, self._sensors, self._watches = settings, sensors, watches
        self._logbook, self._coverage, self._health, self._on_lost = logbook, logbook.coverage, health, on_lost
        self.has_begun = logbook.is_resumed  # whether the first roll has its head
        self.is_running_out = False  # a replay is over, and the cloth goes on only to reach the marker
        if logbook.is_resumed:
            sensors.travel.resume(logbook.parked(), self._coverage.roll.end_mm - settings.decided_within_mm())

    @property
    def _is_measured(self) -> bool:
        return self.has_begun and not self.is_running_out and not self._sensors.travel.is_lost

    def front_mm(self) -> float:
        """The newest place on the cloth that has come into every camera's view."""
        if not self._is_measured:
            return self._coverage.roll.end_mm
        return min(watch.view_at(self._position_mm()).end_mm for watch in self._watches)

    def begin(self, shot: Shot | None = None) -> None:
        """The first roll starts where every camera can see it. With no first frame, it starts where the line did."""
        if not self.has_begun:
            self.has_begun, travel = True, self._sensors.travel
            self._coverage.start_at(max(self._rears_mm(shot)) - (0 if shot else travel.measured_mm))
            if not shot and not self._settings.travel.has_encoder:
                travel.resume(None, 0.0)

    def follow(self, shot: Shot | None = None) -> Upset | None:
        """Call whenever the travel has had a tick or a frame. After an upset, positions may have jumped."""
        travel = self._sensors.travel
        upset, travel.upset = travel.upset, None
        if not self.has_begun or self.is_running_out:
            return None
        if upset and upset.is_length_unknown:
            self._skip_unknown_length(upset, shot)
        elif travel.is_lost:
            self._lose_measure()
        else:
            self._coverage.regain_measure()
        if upset and not upset.by_restart:
            self._health.report("travel", travel.trouble or "the cloth's place was lost")
        self._health.report("travel", travel.trouble)
        return upset

    def extend(self, is_detecting: bool) -> None:
        """The roll grows over cloth that has been inspected, or that has gone by without."""
        if not self._is_measured:
            return
        travel = self._sensors.travel
        position_mm, on_its_way_mm = self._position_mm(), _RESULT_WITHIN_S * abs(travel.speed_mm_per_s())

        def decided_mm(watch: CameraWatch) -> float:
            rear_mm, front_mm = watch.view_at(position_mm)[:2]
            if not is_detecting or travel.trouble or watch.is_blind:
                return front_mm
            return max(watch.inspected_to_mm, rear_mm - (front_mm - rear_mm) - on_its_way_mm)

        self._coverage.extend_to(min(map(decided_mm, self._watches)))

    def park(self, is_stopping: bool = False) -> None:
        """Keep a picture of slow or standing cloth, by which a restart can find its place."""
        travel, watch = self._sensors.travel, next(iter(self._watches))
        speed = 0.0 if is_stopping else abs(travel.speed_mm_per_s(over_s=2))
        if speed < _LOOM_PACE_MM_PER_S and (shot := watch.sampler.newest) and shot.is_placed and not watch.is_blind:
            every_mm = 2.0 if speed < STANDING_MM_PER_S else shot.length_mm / 6
            self._logbook.park(shot.position_mm, every_mm, lambda: travel.landmark(shot.image, shot.middle_mm))

    def run_out(self) -> None:
        self.is_running_out = True
        self._sensors.run_out()

    def _position_mm(self, shot: Shot | None = None) -> float:
        return self._sensors.travel.at(shot.time_s if shot else self._sensors.clock.now())

    def _rears_mm(self, shot: Shot | None) -> list[float]:
        """Where each camera's view begins: at the time of the shot, or now."""
        if shot and len(self._watches) == 1:
            return [replace(shot, position_mm=self._position_mm(shot)).view.start_mm]
        return [watch.view_at(self._position_mm(shot)).start_mm for watch in self._watches]

    def _lose_measure(self) -> None:
        self._coverage.lose_measure(max(watch.shown_to_mm for watch in self._watches))

    def _skip_unknown_length(self, upset: Upset, shot: Shot | None) -> None:
        self._on_lost()
        self._lose_measure()
        before_mm = self._coverage.roll.length_mm
        resume_mm = self._coverage.skip_unknown_length(upset.stood_since_cut)
        self._sensors.travel.shift(resume_mm - min(self._rears_mm(shot)))
        if not self._coverage.roll.length_mm:  # what is in view had come before the cut
            self._coverage.start_at(max(watch.view_at(self._position_mm(shot)).end_mm for watch in self._watches))
        elif upset.by_restart:
            self._health.note_restart(before_mm)
