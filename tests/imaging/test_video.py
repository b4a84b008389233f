"""A damaged video plays on, with a dark frame for each that is lost."""

import re

import cv2
import numpy as np
import pytest

from edge_inspector.hardware.cameras.replay import ReplayCamera
from edge_inspector.settings.camera import CameraSettings
from edge_inspector.simulation.clock import VirtualClock

LEVELS = list(range(20, 200, 15))


def video(path):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 30, (256, 192))
    for level in LEVELS:
        writer.write(np.random.default_rng(level).integers(level - 20, level + 21, (192, 256, 3), np.uint8))
    writer.release()
    data = bytearray(path.read_bytes())
    return data, [match.start() for match in re.finditer(b"\xff\xd8\xff", data)]


def played(path, data):
    path.write_bytes(data)
    camera = ReplayCamera(CameraSettings(driver="replay", path=path, mm_per_px=0.125), VirtualClock())
    images = [frame.image for frame in iter(camera.read, None)]
    assert {image.shape for image in images} == {(192, 256)}
    return [5 * round(image.mean() / 5) for image in images]


@pytest.mark.parametrize("suffix", [".avi", ".mov", ".mkv"])
def test_a_sound_video_has_no_gap(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    assert played(path, video(path)[0]) == LEVELS


@pytest.mark.parametrize("suffix", [".avi", ".mov"])
@pytest.mark.parametrize("damaged", [0, 4, 11])
def test_a_damaged_frame_is_dark_and_the_rest_play(tmp_path, suffix, damaged):
    path = tmp_path / f"a{suffix}"
    data, starts = video(path)
    data[starts[damaged] : starts[damaged] + 2048] = bytes(2048)
    assert played(path, data) == [0 if number == damaged else level for number, level in enumerate(LEVELS)]


@pytest.mark.parametrize("suffix", [".avi", ".mkv"])
def test_frames_that_the_decoder_skips_in_silence_are_dark_too(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    data, starts = video(path)
    data[starts[4] - 40 : starts[6] - 40] = bytes(starts[6] - starts[4])
    levels = played(path, data)
    assert len(levels) == len(LEVELS) and levels.count(0) >= 2 and LEVELS[-1] in levels


def test_the_end_of_a_video_that_was_cut_short_is_dark(tmp_path):
    data, starts = video(tmp_path / "a.avi")
    assert played(tmp_path / "a.avi", data[: starts[8] - 8]) == LEVELS[:8] + [0] * 4
