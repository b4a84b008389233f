"""Which uploads the style library keeps."""

import zipfile

import pytest

from edge_inspector.console import style_library
from edge_inspector.console.style_library import StyleLibrary
from edge_inspector.detection.bundle import MAX_BUNDLE_BYTES, save_bundle
from edge_inspector.errors import InputError
from tests.console.stand_in import settings_for


def upload(library, path):
    return library.add(path.read_bytes())


def save_too_large_unpacked(_bundle, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("manifest.json", bytes(MAX_BUNDLE_BYTES + 1))


def save_at_another_scale(bundle, path):
    save_bundle(bundle.extended(mm_per_px=0.25), path)


def save_with_broken_networks(bundle, path):
    save_bundle(bundle.extended(networks=dict.fromkeys(bundle.networks, b"not a network")), path)


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (save_too_large_unpacked, "packed or unpacked"),
        (save_at_another_scale, "0.25 mm a pixel"),
        (save_with_broken_networks, "cannot be used"),
    ],
)
def test_a_bad_upload_gets_its_cause_and_leaves_nothing(tmp_path, bundle, save, cause):
    save(bundle, tmp_path / "bad.bundle")
    with pytest.raises(InputError, match=cause) as refusal:
        upload(StyleLibrary(settings_for(tmp_path)), tmp_path / "bad.bundle")
    assert str(tmp_path) not in str(refusal.value)
    assert not list((tmp_path / "styles").iterdir())


def test_a_bundle_sent_twice_is_kept_once_and_a_full_library_takes_no_more(tmp_path, bundle_path, monkeypatch):
    library = StyleLibrary(settings_for(tmp_path))
    first, is_new = upload(library, bundle_path)
    kept = first.path
    assert kept.read_bytes() == bundle_path.read_bytes()
    monkeypatch.setattr(style_library, "BUDGET_BYTES", kept.stat().st_size)
    assert is_new and upload(library, bundle_path) == (first, False)
    with pytest.raises(InputError, match="Remove a style"):
        library.add(b"x")
    assert [style.path for style in library.styles().values()] == [kept]
