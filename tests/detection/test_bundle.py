import json
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest

from edge_inspector.detection.bundle import MAX_BUNDLE_BYTES, load_bundle, save_bundle
from edge_inspector.detection.inspector import Inspector
from edge_inspector.errors import InputError
from edge_inspector.simulation.defects import plant
from edge_inspector.simulation.stills import still_frame


def rezipped(source, target, **changes):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            data = changes.get(name.replace(".", "_"), lambda data: data)(old.read(name))
            if data is not None:
                new.writestr(name, data)
    return target


def same(one, other):
    return (
        (one.manifest, one.networks) == (other.manifest, other.networks)
        and one.arrays.keys() == other.arrays.keys()
        and all(np.array_equal(array, other.arrays[name]) for name, array in one.arrays.items())
    )


def test_a_bundle_saves_and_opens_whole(bundle, tmp_path):
    save_bundle(bundle, tmp_path / "again")
    assert same(load_bundle(tmp_path / "again"), bundle)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"manifest_json": lambda data: data.replace(b'"twill"', b'"satin"')}, "edited: 'manifest.json'"),
        ({"manifest_json": lambda data: json.dumps(json.loads(data) | {"format_version": 3, "new": 1})}, "newer"),
        ({"manifest_json": lambda data: None}, "no manifest"),
        ({"manifest_json": lambda data: "[" * 100_000}, "damaged"),
        ({"mscdae/0_tflite": lambda data: data[:-1] + b"?"}, "edited: 'mscdae/0.tflite'"),
        ({"mscdae/0_tflite": lambda data: None}, "edited: 'mscdae/0.tflite'"),
        ({"checksums_json": lambda data: None}, "edited"),
        ({"mscdae/0_tflite": lambda data: bytes(MAX_BUNDLE_BYTES)}, "limit of 32 MiB"),
    ],
)
def test_an_edited_bundle_is_refused_by_name(bundle_path, tmp_path, changes, cause):
    with pytest.raises(InputError, match=f"edited.bundle: .*{cause}"):
        load_bundle(rezipped(bundle_path, tmp_path / "edited.bundle", **changes))


def test_a_damaged_bundle_is_refused_or_is_unharmed(bundle, bundle_path, tmp_path):
    whole, path, rng, refused = bundle_path.read_bytes(), tmp_path / "damaged", random.Random(0), 0
    for _ in range(400):
        data = bytearray(whole)
        # The zip's directory, at the end, is where damage reaches the most code.
        at = rng.choice([rng.randrange(len(data)), len(data) - rng.randrange(1, 2500), rng.randrange(80)])
        data[at : at + rng.choice([1, 1, 1, 4, len(data)])] = rng.randbytes(rng.choice([1, 1, 1, 0, 4]))
        path.write_bytes(data)
        try:
            assert same(load_bundle(path), bundle)
        except InputError as error:
            assert str(error).startswith(str(path)) and "\n" not in str(error)
            refused += 1
    assert refused > 250


@pytest.mark.parametrize(
    "lost",
    [
        {"networks": dict.fromkeys(["segmenter", "memory/encoder"], b"not a network")},
        {"arrays": {"style/mean": np.ones(2)}},
    ],
)
def test_a_bundle_that_is_whole_but_makes_no_sense_is_refused_before_any_frame(bundle, lost):
    with pytest.raises(InputError, match="incomplete or inconsistent"):
        Inspector(bundle.extended(**lost))


def test_a_known_scale_must_match_the_camera(bundle):
    bundle.require_scale(bundle.mm_per_px * 1.02)
    bundle.extended(mm_per_px=None).require_scale(5)
    with pytest.raises(InputError, match="taught at"):
        bundle.require_scale(bundle.mm_per_px * 1.2)


@pytest.mark.parametrize("detector", ["segmenter", "fused", "mscdae", "ncsr"])
def test_a_bundle_saved_at_format_1_still_opens_and_inspects(detector):
    inspector = Inspector(load_bundle(Path(__file__).with_name("format-1.bundle")), detector)
    good, holed = (still_frame("twill", (512, 384), 2, defects)[0] for defects in ([], [plant("hole", 24, 32)]))
    assert (inspector.inspect(good).verdict, inspector.inspect(holed).verdict) == ("good", "defective")
