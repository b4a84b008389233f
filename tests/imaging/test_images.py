"""Pictures as people bring them."""

import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from edge_inspector.errors import InputError
from edge_inspector.imaging.images import find_images, read_image, write_image

GREY = np.random.default_rng(0).integers(30, 200, (70, 90), np.uint8)
COLOUR = np.random.default_rng(1).integers(30, 200, (70, 90, 3), np.uint8)


@pytest.mark.parametrize(
    ("name", "mode"),
    [(f"a.{suffix}", mode) for suffix in ("png", "BMP", "TIF") for mode in ("L", "RGB", "RGBA", "P")]
    + [("a.png", "LA"), ("ткань 布 1.tiff", "LA")],
)
def test_grey_is_the_same_in_every_lossless_form(tmp_path, name, mode):
    Image.fromarray(GREY).convert(mode).save(tmp_path / name)
    assert np.array_equal(read_image(tmp_path / name), GREY)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("bits", [8, 10, 12, 16])
@pytest.mark.parametrize("picture", [GREY, GREY // 5, COLOUR], ids=["grey", "dark", "colour"])
def test_sixteen_bit_files_take_the_depth_nearest_the_taught_brightness(tmp_path, suffix, bits, picture):
    path = tmp_path / f"deep{suffix}"
    write_image(path, picture.astype(np.uint16) << (bits - 8))
    assert np.array_equal(read_image(path, brightness=picture.mean() * 1.25), picture)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg"])
def test_exif_rotation_is_applied(tmp_path, suffix):
    exif, path = Image.Exif(), tmp_path / f"turned{suffix}"
    exif[0x0112] = 6
    Image.fromarray(np.rot90(GREY).copy()).save(path, exif=exif, **({"quality": 100} if suffix == ".jpg" else {}))
    assert cv2.absdiff(read_image(path), GREY).max() <= (2 if suffix == ".jpg" else 0)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp", ".tif"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
def test_a_file_cut_short_is_an_error_and_not_half_a_picture(tmp_path, suffix, kept):
    path = tmp_path / f"cut{suffix}"
    write_image(path, GREY)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError, match=f"cut{suffix}: "):
        read_image(path)


def test_a_picture_past_the_limit_is_refused_from_its_header(tmp_path):
    path = tmp_path / "vast.png"
    write_image(path, GREY)
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", 90_000, 90_000) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(InputError, match="90000 x 90000 pixels is past the limit"):
        read_image(path)


def test_folders_are_searched_past_clutter_and_loops(tmp_path):
    pictures = ["A.PNG", "deeper/b c.jpeg", "deeper/布.Tif"]
    for name in [*pictures, "Thumbs.db", ".DS_Store", "._A.PNG", "notes.txt", ".thumbnails/c.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "deeper/loop").symlink_to(tmp_path)
    assert find_images([tmp_path, tmp_path / "A.PNG"]) == [tmp_path / name for name in pictures]


def test_numbered_files_come_in_numeric_order(tmp_path):
    names = ["9/b.png", "10/a.png", "f1.png", "f2.png", "f010.png", "f11.png", "f100.png"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_images([tmp_path]) == [tmp_path / name for name in names]


def test_what_is_passed_over_is_counted(tmp_path, caplog):
    for name in ("a.png", "b.DNG", "c.dng", "d", "Thumbs.db", "recording.json"):
        (tmp_path / name).touch()
    find_images([tmp_path])
    assert "passed over 3 files (2 .dng, 1 with no suffix)" in caplog.text


@pytest.mark.parametrize("picture", [GREY, COLOUR], ids=["grey", "colour"])
@pytest.mark.parametrize("suffix", [".webp", ".pnm", ".jp2"])
def test_other_lossless_formats_give_the_same_picture(tmp_path, suffix, picture):
    Image.fromarray(picture if picture.ndim == 2 else picture[..., ::-1]).save(tmp_path / f"a{suffix}", lossless=True)
    assert np.array_equal(read_image(*find_images([tmp_path])), picture)


def test_a_phones_heic_is_read():
    picture = read_image(*find_images([Path(__file__).parent / "phone"]))
    assert picture.shape == (64, 96, 3) and np.allclose(picture[32, [10, 80]], [(40, 90, 200), (200, 90, 40)], atol=6)


@pytest.mark.parametrize("picture", [GREY, COLOUR], ids=["grey", "colour"])
@pytest.mark.parametrize("highest", [4095, 65535])
def test_twelve_bits_in_a_pnm_file_are_read_whatever_its_header_allows(tmp_path, picture, highest):
    header = f"P{5 if picture.ndim == 2 else 6} 90 70 {highest}\n".encode()
    stored = picture if picture.ndim == 2 else picture[..., ::-1]
    (tmp_path / "a.pnm").write_bytes(header + (stored.astype(np.uint16) << 4).astype(">u2").tobytes())
    assert np.array_equal(read_image(tmp_path / "a.pnm"), picture)


@pytest.mark.parametrize(("brightness", "glint_px"), [(None, 1), (None, 6), (115, 1), (115, 30)])
def test_bright_pixels_do_not_decide_the_depth(tmp_path, brightness, glint_px):
    deep, expected = GREY.astype(np.uint16) << 2, GREY.copy()
    deep[:glint_px, :glint_px], expected[:glint_px, :glint_px] = 4095, 255
    write_image(tmp_path / "a.tif", deep)
    assert np.array_equal(read_image(tmp_path / "a.tif", brightness), expected)
