"""Folders and masks as public data sets name and save them."""

import cv2
import numpy as np
import pytest
from PIL import Image

from edge_inspector.imaging.images import write_image
from model_tools.evaluation.layout import list_samples, read_mask

DISC = cv2.circle(np.zeros((90, 120), np.uint8), (40, 40), 12, 255, -1)
NONE, FULL, LEFT = np.zeros_like(DISC), np.full_like(DISC, 255), np.arange(120) < 40
MASKS = {
    "white.png": DISC,
    "ones.png": DISC // 255,
    "sixteen-bit ones.png": DISC.astype(np.uint16) // 255,
    "a label for each kind.png": np.where(LEFT, DISC // 255, DISC),
    "lossy.jpg": DISC,
    "once lossy.png": cv2.imdecode(cv2.imencode(".jpg", DISC, [cv2.IMWRITE_JPEG_QUALITY, 60])[1], 0),
    "yellow on purple.png": np.where(DISC[..., None] > 0, np.uint8([36, 231, 253]), np.uint8([84, 1, 68])),
    "in alpha.png": np.dstack([FULL, FULL, FULL, DISC]),
    "opaque.png": np.dstack([DISC, DISC, DISC, FULL]),
    "red is one.png": np.dstack([NONE, NONE, DISC // 255]),
}


@pytest.mark.parametrize("name", MASKS)
def test_every_form_of_mask_gives_the_same_pixels(tmp_path, name):
    write_image(tmp_path / name, MASKS[name])
    assert np.array_equal(read_mask(tmp_path / name), DISC > 0)


def test_a_one_bit_mask_is_read(tmp_path):
    Image.fromarray(DISC > 0).save(tmp_path / "a.bmp")
    assert np.array_equal(read_mask(tmp_path / "a.bmp"), DISC > 0)


def made(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_image(folder / name, DISC)
    return [(sample.defective, len(sample.masks)) for sample in list_samples(folder)]


@pytest.mark.parametrize(
    "names",
    [
        ("test/good/1.png", "test/hole/1.png", "ground_truth/hole/1_mask.png"),
        ("test/ok/1.bmp", "test/ko/1.bmp", "ground_truth/ko/1.png"),
        ("Test/Normal/1.JPG", "Test/Anomaly/1.JPG", "Masks/Anomaly/1.png"),
        ("test_public/good/1.png", "test_public/bad/1.png", "test_public/ground_truth/bad/1_mask.png"),
        ("test/defect-free/1.png", "test/hole/2.png", "Mask_images/2_GT.tif"),
        ("test/good/1.png", "test/hole/1.png", "test/hole/1_mask.png"),
    ],
)
def test_layouts_of_public_data_sets(tmp_path, caplog, names):
    assert sorted(made(tmp_path, *names)) == [(False, 0), (True, 1)]
    assert not caplog.text


def test_a_picture_may_have_a_mask_for_each_defect(tmp_path):
    assert made(tmp_path, "test/hole/1.png", "gt/hole/1_mask1.png", "gt/hole/1_mask2.png") == [(True, 2)]


def test_it_says_what_it_could_not_use(tmp_path, caplog):
    assert made(tmp_path, "test/fine/1.png", "ground_truth/hole/one.png") == [(True, 0)]
    for words in ("Masks that match no picture: 1", "Defective pictures with no mask: 1", "has no folder good/"):
        assert words in caplog.text
