"""1.8 m of cloth at 30 m/min on the real clock, by line scan or by area cameras. Run it on a quiet machine.

    python -m benchmarks.full_width BUNDLE --cameras line-scan
    python -m benchmarks.full_width BUNDLE --cameras area

BUNDLE is taught on the simulator's twill, and sets the resolution. The rigs are those that `plan` gives. A loop of
cloth is drawn beforehand, and a defect is stamped on it every 2 m. Everything above the camera's stream is real.
"""

import math
import resource
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from benchmarks.line_rig import bundle_argument, describe_marks
from edge_inspector.detection.bundle import load_bundle
from edge_inspector.hardware.cameras.aravis import Block
from edge_inspector.hardware.cameras.scan_pixels import PixelCorrection
from edge_inspector.hardware.clock import Clock
from edge_inspector.line.line import shorten_pauses
from edge_inspector.settings.planning import DEFECT_PX, Needs, plan_rigs
from edge_inspector.settings.schema import Settings
from edge_inspector.simulation.cloth import Cloth
from edge_inspector.simulation.defects import scatter
from edge_inspector.simulation.line_sensor import LineSensor
from edge_inspector.simulation.optics import Optics
from edge_inspector.simulation.rig import Rig
from edge_inspector.simulation.weave import STRIP_ROWS, Weave
from tests.hil.harness import Hil, merged

WIDTH_MM = 1800
MARGIN_PX = 256  # of the dark plate, beside each selvedge
LOOP_ROWS = 4 * STRIP_ROWS  # two frames: in a shorter loop, the pictures could seem to run backwards
PHASES = 4  # each row is drawn at four positions, so that a line needs no blending


class DrawnCloth:
    def __init__(self, defects, mm_per_px):
        self.defects, self.mm_per_px = defects, mm_per_px
        weave = Weave("twill", round(WIDTH_MM / mm_per_px), mm_per_px)
        strips = [weave.strip(index) for index in range(LOOP_ROWS // STRIP_ROWS)]
        weave.strip = lambda index, *_: strips[index % len(strips)].copy()
        self.cloth = Cloth(weave)
        optics = Optics(weave.width_px + 2 * MARGIN_PX, 64)
        optics._vignette[:] = 245
        self.rows = np.empty((LOOP_ROWS * PHASES, optics.width_px), np.uint8)
        for top in range(0, LOOP_ROWS, 64):
            for phase in range(PHASES):
                rows = optics.expose(self.cloth, (top + phase / PHASES) * mm_per_px, -MARGIN_PX * mm_per_px, mm_per_px)
                self.rows[top * PHASES + phase : (top + 64) * PHASES : PHASES] = rows
        self._rng = np.random.default_rng(0)

    def lines(self, places_mm, camera):
        mm_per_px = self.mm_per_px
        left = MARGIN_PX + round(camera.across_mm / mm_per_px)
        at = np.rint((places_mm / mm_per_px - 0.5) * PHASES).astype(int) % len(self.rows)
        lines = self.rows[at, left : left + camera.width_px]
        for defect in self.defects:
            if abs(defect.along_mm - places_mm.mean()) < defect.length_mm + np.ptp(places_mm) / 2 + 1:
                self._stamp(defect, lines, places_mm, left - MARGIN_PX)
        lines[:, :16] ^= self._rng.integers(2, size=(len(lines), 16), dtype=np.uint8)  # or it would seem frozen
        return lines

    def _stamp(self, defect, lines, places_mm, left_px):
        """On a strip of square pixels around the defect, from which each line takes its nearest row's change."""
        mm_per_px = self.mm_per_px
        top_px, reach_px = math.floor(places_mm.min() / mm_per_px), round(defect.width_mm / mm_per_px) + 64
        first = max(round(defect.across_mm / mm_per_px) - reach_px, left_px)
        last = min(round(defect.across_mm / mm_per_px) + reach_px, left_px + lines.shape[1])
        if first < last:
            rows = (places_mm / mm_per_px).astype(int) - top_px
            at = (top_px + np.arange(rows.max() + 1)) * PHASES % len(self.rows)
            clean = self.rows[at, MARGIN_PX + first : MARGIN_PX + last]
            spoilt = clean.copy()
            replace(defect, across_mm=defect.across_mm - first * mm_per_px).draw(spoilt, top_px, mm_per_px)
            part = lines[:, first - left_px : last - left_px]
            part[:] = (part + (spoilt.astype(np.int16) - clean)[rows]).clip(0, 255)


class DrawnLines(LineSensor):
    def expose(self, places_mm):
        return self._cloth.lines(places_mm, self._camera)


class DrawnFrames:
    def __init__(self, camera, drawn, loom, clock):
        self._camera, self._drawn, self._loom, self._clock = camera, drawn, loom, clock

    def open(self):
        self._due_s = self._clock.now()

    def read(self, timeout_s):
        camera = self._camera
        self._due_s += 1 / camera.frames_per_s
        self._clock.sleep(self._due_s - self._clock.now())
        top_mm = self._loom.motion(self._due_s - camera.exposure_us / 2e6)[0] - camera.view_length_mm / 2
        return Block(
            self._drawn.lines(top_mm + (np.arange(camera.height_px) + 0.5) * camera.mm_per_px, camera),
            self._due_s,
            0,
            True,
        )

    def close(self):
        pass


class DrawnRig(Rig):
    def __init__(self, settings, drawn):
        super().__init__(settings, drawn.cloth, Clock())
        self._drawn = drawn
        self.optics, self.sensors, self.line_sensors = [], [], {}

    def stream(self, camera):
        if camera.line_scan:
            return DrawnLines(camera, self._drawn, self.loom, self.clock, 0)
        return DrawnFrames(camera, self._drawn, self.loom, self.clock)

    def pixel_correction(self, camera):
        return PixelCorrection(np.zeros(camera.width_px), np.full(camera.width_px, 200))


def make_settings(is_line_scan, speed_m_per_min, bundle, folder, threads):
    plans = plan_rigs(Needs(WIDTH_MM, speed_m_per_min, DEFECT_PX * load_bundle(bundle).mm_per_px))
    (plan,) = (one for one in plans if bool(one.settings.cameras[0].line_scan) == is_line_scan)
    changes = {
        "trial": False,
        "travel": {"source": "kernel_encoder", "device": "wheel"},
        "gpio": {"driver": "mock"},
        "detection": {"bundle": bundle, "threads": threads},
        "outputs": {"marker": {"delay_s": 0.03, "on_s": 0.01}},
        "records": {"folder": folder},
    }
    return Settings.model_validate(merged(plan.config, changes))


@click.command()
@bundle_argument
@click.option("--cameras", type=click.Choice(["line-scan", "area"]), required=True)
@click.option("--seconds", default=600)
@click.option("--speed-m-per-min", default=30.0)
@click.option("--threads", type=int)
def main(bundle, cameras, seconds, speed_m_per_min, threads):
    length_mm = seconds * speed_m_per_min * 1000 / 60
    defects = scatter(500, 2000, math.ceil((length_mm - 1800) / 2000), [(10, WIDTH_MM)])
    drawn = DrawnCloth(defects, load_bundle(bundle).mm_per_px)
    drawn.cloth.defects += drawn.defects
    with tempfile.TemporaryDirectory() as folder:
        settings = make_settings(cameras == "line-scan", speed_m_per_min, bundle, Path(folder), threads)
        with DrawnRig(settings, drawn) as rig:
            hil = Hil(settings, rig)
            try:
                hil.start()
                shorten_pauses()
                cpu_s = time.process_time()
                hil.run_mm(length_mm, speed_m_per_min * 1000 / 60)
                cpu_s = time.process_time() - cpu_s
                hil.halt(3)
            finally:
                hil.stop()
            peak_mb, cloth_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6, drawn.rows.nbytes / 1e6
            counters, graded = hil.status.counters, hil.graded()
    print(f"{speed_m_per_min:g} m/min at {1 / drawn.mm_per_px:.3g} px/mm")
    print(f"{graded.roll.length_mm / 1000:.0f} m: {len(graded.gaps)} gaps, coverage {graded.grade.coverage_percent}%")
    print(f"{counters.frames_dropped} frames dropped; faults: {sorted({fault.message for fault in graded.faults})}")
    each_ms = 1000 * counters.inspection_s / counters.frames_inspected
    print(f"{counters.frames_inspected} of {counters.frames_captured} frames inspected, {each_ms:.0f} ms each")
    print(f"{cpu_s / seconds:.2f} cores, the rig included")
    print(f"peak memory {peak_mb - cloth_mb:.0f} MB, and {cloth_mb:.0f} MB of drawn cloth")
    print(describe_marks(hil))


if __name__ == "__main__":
    main()
