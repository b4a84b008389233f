"""The frames of good cloth in, a calibrated and tried bundle out."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge_inspector.construction.taught import MOST_FRAMES, construction_arrays
from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.comparing import Comparer, view_of
from edge_inspector.detection.inspector import Inspector
from edge_inspector.detection.manifest import Teaching
from edge_inspector.detection.second_look import MemoryNetwork
from edge_inspector.detection.workers import PerThread
from edge_inspector.teaching.calibration import Peaksets, calibrate, second_look_level
from edge_inspector.teaching.calling_false import entries_for
from edge_inspector.teaching.look import is_plain
from edge_inspector.teaching.options import Options, Progress
from edge_inspector.teaching.photos import Photo, random_samples, spread
from edge_inspector.teaching.remembering import Remembered, Sampler, Samples, shared_networks
from edge_inspector.teaching.screening import defective_frames
from edge_inspector.teaching.stripes import FrameBands, bands_of, learn_bands
from edge_inspector.teaching.tail import Peaks, find_peaks
from edge_inspector.teaching.teaching_set import TeachingSet, survey
from edge_inspector.teaching.trial import faintest_defects, trial_pieces, try_ordinary_defects, unfitness

_MOST_REMEMBERED_FRAMES = 150
_OVERLAP_FRAMES = 12  # from so many, a frame's neighbours are forgotten with it: they may show the same cloth
_FIRST_LOOK = 5.5  # before its level is known, the network looks at everything above this
_VOUCHED_SCORE = 0.7


class Taught(NamedTuple):
    """What it can see is plain data in `bundle.manifest.teaching` and `bundle.manifest.unfit`."""

    bundle: Bundle
    picture: bytes | None  # a PNG of whatever sits at the same place in most frames


class Learner:
    """Remembers the frames, and sets thresholds by how each looks to a memory that has not seen it."""

    def __init__(self, frames: TeachingSet, options: Options, networks: dict[str, bytes]) -> None:
        self.frames, self._seed = frames, options.seed
        blank = frames.blank_bundle.extended(networks, second_look=_FIRST_LOOK)
        photos = spread(random_samples(frames.photos), _MOST_REMEMBERED_FRAMES)
        self._sampler = Sampler(blank, len(photos), is_plain([frames.measures[photo] for photo in photos]))
        network = PerThread(lambda: MemoryNetwork(blank))

        def sample(photo: Photo) -> tuple[Samples, FrameBands]:
            (cloth, hidden), rng = frames.read(photo), np.random.default_rng([options.seed, photos.index(photo)])
            view = view_of(cloth, blank)
            return self._sampler(view, hidden, network.own, rng), bands_of(view, blank)

        self._samples = dict(zip(photos, frames.each("remembering", sample, photos), strict=True))
        self._remember()

    def _remember(self) -> None:
        self._samples = {photo: own for photo, own in self._samples.items() if photo in self.frames.photos}
        samples, bands = zip(*self._samples.values(), strict=True)
        self.remembered = Remembered(samples, self._sampler, self.frames.workers, self._seed)
        self.bundle = self._sampler.bundle.extended(arrays=self.remembered.arrays | learn_bands(bands))

    def unseen_by(self, photo: Photo) -> list[int]:
        """The frames to forget, for `photo` to be unseen cloth."""
        photos, reach = list(self._samples), int(len(self._samples) >= _OVERLAP_FRAMES)
        return [i for i in range(len(photos)) if photo in photos[max(0, i - reach) : i + reach + 1]]

    def _peaks(self) -> Peaksets:
        comparer, photos = Comparer(self.bundle, self.frames.workers), random_samples(self.frames.photos)

        def peaks_of(photo: Photo) -> dict[str, Peaks]:
            (cloth, hidden), maps = self.frames.read(photo), dict[str, np.ndarray]()
            evidence = comparer(cloth, maps, hidden, self.remembered.without(self.unseen_by(photo)))
            return {
                name: find_peaks(values, hidden, name)
                for name, values in (evidence | {"patches": maps["patches"]}).items()
            }

        found = list(self.frames.each("thresholds", peaks_of, photos))
        return {name: {photo: own[name] for photo, own in zip(photos, found, strict=True)} for name in found[0]}

    def calibrated(self) -> Bundle:
        peaks = self._peaks()
        if defective := defective_frames(peaks):
            self.frames.leave_out(defective)
            self._remember()
            peaks = self._peaks()
        level = second_look_level(list(peaks.pop("patches").values()), self._sampler.is_plain)
        return calibrate(self.bundle.extended(second_look=max(level, _FIRST_LOOK)), peaks)


def _passing_vouched(bundle: Bundle, photos: Sequence[Photo]) -> Bundle:
    """Whatever looks like a defect on a vouched frame joins the memory, as if it had been called false."""
    inspector, entries = Inspector(bundle), []
    for photo in photos:
        frame = photo.read(bundle.manifest.look.brightness)
        entries += [
            entries_for(bundle, frame, region.box) for region in inspector.inspect(frame, _VOUCHED_SCORE).regions[:8]
        ]
    return bundle.extended(arrays={"memory/vouched": np.concatenate(entries)}) if entries else bundle


def finished(bundle: Bundle, frames: TeachingSet, options: Options) -> Taught:
    """Adds vouched places and the cloth's construction to a calibrated bundle, and tries it on drawn defects."""
    if "segmenter" in bundle.detectors:
        bundle = _passing_vouched(bundle, [photo for photo in frames.photos if photo.vouched])
    samples, rng = random_samples(frames.photos), np.random.default_rng(options.seed)
    cloths = (cloth for cloth, _ in frames.workers.each(frames.read, spread(samples, MOST_FRAMES)))
    pictures = (cloth.pixels if bundle.channels == 3 else cloth.grey for cloth in cloths)
    bundle = bundle.extended(arrays=construction_arrays(pictures, bundle.manifest.warp_axis))
    inspector, pieces = Inspector(bundle, threads=frames.workers.threads), trial_pieces(frames, rng)
    trial = try_ordinary_defects(inspector, pieces, rng)
    teaching = Teaching(
        seed=options.seed,
        frames_learned=len(frames.photos),
        left_out=frames.left_out,
        warnings=tuple(frames.warnings),
        faintest=faintest_defects(inspector, pieces, frames.progress),
        same_place=tuple(frames.findings),
        trial=trial,
    )
    return Taught(bundle.extended(teaching=teaching, unfit=unfitness(trial, frames, pieces)), frames.picture)


def teach(folder: Path, options: Options, report: Callable[[str, float], None] | None = None) -> Taught:
    """`report` is given a name from `options.STAGES` and the share done. Raises InputError, or its LoneLineError."""
    frames = survey(folder, options, Progress(report))
    return finished(Learner(frames, options, shared_networks()).calibrated(), frames, options)
