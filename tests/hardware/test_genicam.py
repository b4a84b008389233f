"""The genicam driver on the real Aravis, against its own fake GigE Vision camera on loopback."""

import gc
import time
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

from edge_inspector.errors import InputError
from edge_inspector.hardware.cameras import CameraError, ClothStands, aravis
from edge_inspector.hardware.cameras.aravis import AravisStream, CameraClock, decode
from edge_inspector.hardware.cameras.genicam import GenicamCamera
from edge_inspector.hardware.clock import Clock
from edge_inspector.settings.camera import CameraSettings

# The fake is an area camera. These make a line scan of it, whose frame is a block of lines.
LINE_RATE = """
<Converter Name="AcquisitionLineRate"><pVariable Name="H">Height</pVariable>
<FormulaTo>1000000 * H / FROM</FormulaTo><FormulaFrom>1000000 * H / TO</FormulaFrom>
<pValue>AcquisitionFramePeriod</pValue></Converter></RegisterDescription>"""


class Fake:
    def __init__(self, folder):
        try:
            self._aravis = aravis.import_aravis()
        except InputError as error:
            pytest.skip(str(error))
        from gi.repository import Gio

        self._aravis.Buffer.new_allocate(1)  # loads the library, and with it the fake's description
        text = Gio.resources_lookup_data("/org/aravis/arv-fake-camera.xml", 0).get_data().decode()
        text = text.replace("</RegisterDescription>", LINE_RATE)
        self._description = folder / "camera.xml"
        self._description.write_text(text.replace('EnumEntry Name="AcquisitionStart"', 'EnumEntry Name="LineStart"'))
        self.plug_in()

    def plug_in(self):
        self.camera = self._aravis.GvFakeCamera.new_full("127.0.0.1", "1", str(self._description))
        assert self.camera.is_running()

    def unplug(self):
        self.camera = None
        gc.collect()


@pytest.fixture
def fake(tmp_path):
    fake = Fake(tmp_path)
    yield fake
    fake.unplug()


def settings(**changes):
    keys = {"driver": "genicam", "address": "127.0.0.1", "mm_per_px": 0.1, "width_px": 256, "height_px": 128}
    keys |= {"gain": 0, "exposure_us": 10_000} | ({} if "line_scan" in changes else {"frames_per_s": 50})
    return CameraSettings(**keys | changes)


def opened(thing):
    try:
        thing.open()
    except Exception:
        thing.close()
        raise
    return closing(thing)


def camera(trail=None, **changes):
    return GenicamCamera(settings(**changes), AravisStream(settings(**changes), Clock()), trail)


def is_the_ramp(image):
    """The fake's picture rises by one level a pixel along both axes, and wraps."""
    ramp = (np.add.outer(*map(np.arange, image.shape)) + int(image[0, 0])) % 255
    return np.mean(np.abs(image - ramp) <= 1) > 0.98


@pytest.mark.parametrize("pixel_format", ["Mono8", "mono16"])
def test_frames_are_whole_8_bit_and_on_the_lines_clock(fake, pixel_format):
    with opened(camera(pixel_format=pixel_format)) as one:
        before_s = time.monotonic()
        frames = [one.read() for _ in range(35)]  # more than it has buffers
    assert all(frame.image.shape == (128, 256) and frame.image.dtype == np.uint8 for frame in frames)
    assert is_the_ramp(frames[0].image)
    assert before_s - 0.2 < frames[0].time_s < frames[-1].time_s < time.monotonic()


@pytest.mark.parametrize("pixel_format", ["BayerGR8", "BayerGB8"])  # the fake draws RG and BG with red and blue swapped
def test_bayer_gives_the_colours_of_rgb(fake, pixel_format):
    means = []
    for name in ("RGB8", pixel_format):
        with opened(camera(pixel_format=name, colour=True, width_px=128, exposure_us=4000)) as one:
            means.append(one.read().image.mean(axis=(0, 1)))
    assert means[0].argsort().tolist() == means[1].argsort().tolist()


@pytest.mark.parametrize("depth", ["8", "10", "12", "16", "12p", "12Packed"])
@pytest.mark.parametrize("layout", ["Mono", "BayerRG", "BayerGR", "BayerGB", "BayerBG"])
def test_every_pixel_format_decodes(layout, depth):
    levels = {"R": 200, "G": 120, "B": 35}
    tile = {"RG": "RGGB", "GR": "GRBG", "GB": "GBRG", "BG": "BGGR"}.get(layout[-2:], "RGBG")
    top = np.tile(np.reshape([levels[letter] for letter in tile], (2, 2)), (4, 4))
    bits = int(depth[:2])
    values = top << bits - 8 | (1 << bits - 8) - 1 & 0b0101
    even, odd = values.ravel()[::2], values.ravel()[1::2]
    packed = {
        "12p": [even & 255, even >> 8 | (odd & 15) << 4, odd >> 4],
        "12Packed": [even >> 4, even & 15 | (odd & 15) << 4, odd >> 4],
    }
    data = (
        np.transpose(packed[depth]).astype(np.uint8) if depth in packed else values.astype("<u2" if bits > 8 else "u1")
    )
    image = decode(data.tobytes(), layout + depth, 8, 8)
    assert (image == (top if layout == "Mono" else (35, 120, 200))).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"pixel_format": "Mono12p"}, "no pixel_format Mono12p, only .*Mono8"),
        ({"gain": 2.5}, "holds gain at 2"),
        ({"features": ["Nonsense=1"]}, "no feature Nonsense"),
        ({"features": ["Width=200"]}, "gives 200 x 128"),
        ({"features": ["ExposureTimeAbs = 500"]}, "holds exposure_us at 500"),
        ({"trigger": "Line9"}, "refuses its settings.*Line9"),
    ],
)
def test_settings_that_the_camera_will_not_keep_are_named(fake, changes, message):
    with pytest.raises(CameraError, match=message):
        opened(camera(**changes))


def test_damaged_frames_are_left_out_and_the_loss_is_told(fake, monkeypatch):
    with opened(AravisStream(settings(), Clock())) as stream:
        stream.read(5)
        fake.camera.props.gvsp_lost_ratio = 0.02
        blocks = [stream.read(5) for _ in range(20)]
        assert all(is_the_ramp(block.image) for block in blocks)
        steps = np.diff([int(block.image[0, 0]) for block in blocks]) % 255  # the ramp moves a level a frame
        assert [block.follows for block in blocks[1:]] == (steps == 1).tolist() != [True] * 19
        fake.camera.props.gvsp_lost_ratio = 0.5
        monkeypatch.setattr(aravis, "READ_TIMEOUT_S", 0.2)
        with pytest.raises(CameraError, match="every frame is damaged"):
            for _ in range(100):
                stream.read(5)


def test_a_camera_that_restarts_is_noticed_and_opened_again(fake):
    with opened(AravisStream(settings(), Clock())) as stream:
        stream.read(5)
        fake.unplug()
        fake.plug_in()
        with pytest.raises(CameraError, match=r"restarted|stopped answering"):
            for _ in range(100):
                stream.read(0.1)
        stream.close()
        stream.open()
        assert is_the_ramp(stream.read(5).image)


def test_a_triggered_camera_tells_standing_cloth_from_a_dead_trigger(fake):
    trail = SimpleNamespace(mm=0.0, now_mm=lambda: trail.mm)
    with opened(camera(trail, trigger="Software")) as one:
        with pytest.raises(ClothStands):
            one.read()
        one._stream._camera.software_trigger()
        assert is_the_ramp(one.read().image)
        trail.mm = 13.0
        with pytest.raises(CameraError, match="no trigger comes"):
            one.read()


def test_a_line_scan_gives_blocks_at_its_line_rate(fake):
    scan = {"lines_per_s": 2000, "block_lines": 40, "pixels_file": "pixels"}
    with opened(AravisStream(settings(line_scan=scan, exposure_us=400), Clock())) as stream:
        blocks = [stream.read(5) for _ in range(5)]
    assert {(block.image.shape, block.line_s) for block in blocks} == {((40, 256), 1 / 2000)}
    assert [block.follows for block in blocks] == [False, True, True, True, True]


def test_a_line_scan_is_triggered_line_by_line(fake):
    scan = {"lines_per_count": 1, "pixels_file": "pixels"}
    with opened(AravisStream(settings(line_scan=scan, trigger="Line0"), Clock())) as stream:
        held = [stream._camera.get_string(f"Trigger{name}") for name in ("Selector", "Mode", "Source")]
    assert held == ["LineStart", "On", "Line0"]


def test_late_arrivals_and_a_drifting_crystal_do_not_move_lines():
    stamps_s = np.arange(5000) * 0.015
    true_s = 500 + stamps_s * (1 + 1e-4)
    clock, delays_s = CameraClock(), 0.001 + np.random.default_rng(0).exponential(0.004, 5000)
    errors_s = [clock.local_s(*pair) for pair in zip(stamps_s, true_s + delays_s, strict=True)] - true_s
    assert np.abs(np.diff(errors_s)).max() < 1e-4  # 0.4 pixels at 30 m/min
    assert np.abs(errors_s[500:]).max() < 0.002


def test_an_absent_usb_camera_is_named(fake):
    with pytest.raises(CameraError, match="Maker-1234"):
        opened(camera(address=None, usb_id="Maker-1234"))
