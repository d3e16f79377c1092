"""Phones' photos are taken, and no picture takes more than its share of memory or time."""

import fcntl
import io
import sys

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image, PngImagePlugin

from intake.steps import images
from recovery.errors import Invalid
from tests.support import acts, pictures

pytestmark = pytest.mark.slow


def cleaned(data):
    return images.cleaned(SimpleUploadedFile("lamp", data))


def png_with_text(megabytes):
    text = PngImagePlugin.PngInfo()
    text.add_text("history", "a" * megabytes * images.MEGABYTE, zip=True)
    return acts.picture(kind="PNG", pnginfo=text).read()


@pytest.mark.parametrize("megapixels", pictures.SIZES)
@pytest.mark.parametrize(
    "take",
    [
        pictures.heic,
        pictures.on_its_side,
        lambda size: pictures.on_its_side(size, progressive=True, subsampling=0),
        lambda size: pictures.on_its_side(size, "MPO", save_all=True, append_images=[Image.new("RGB", (8, 8))]),
    ],
    ids=["heic", "jpeg", "progressive", "with a gain map"],
)
def test_a_phones_photo_is_kept_upright_and_without_its_tags(take, megapixels):
    data = take(megapixels)
    picture = cleaned(data)
    kept = Image.open(io.BytesIO(picture.data))
    assert (kept.format, kept.height, dict(kept.getexif())) == ("JPEG", 2048, {})
    assert kept.getpixel((kept.width - 9, 9)) == pytest.approx((255, 0, 0), abs=9)
    assert kept.getpixel((9, 9)) == pytest.approx((0, 0, 255), abs=9)
    assert (b"secret" in data, b"secret" in picture.data) == (True, False)


@pytest.mark.parametrize(
    "data",
    [
        lambda: acts.picture(size=(7200, 7200), mode="CMYK", progressive=True).read(),
        lambda: acts.picture(size=(7200, 7200), kind="PNG", mode="RGBA", compress_level=1).read(),
        lambda: acts.picture(size=(5000, 5000), kind="WEBP", lossless=True, method=0).read(),
        lambda: acts.picture(kind="WEBP", save_all=True, append_images=[Image.new("RGB", (64, 48))]).read(),
        lambda: acts.picture(size=(20_000, 1), kind="PNG").read(),
        lambda: png_with_text(5),
    ],
)
def test_what_is_within_the_stated_limits_fits_in_memory(data):
    assert cleaned(data()).width <= 2048


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (lambda: acts.picture(size=(7200, 7200), kind="WEBP", lossless=True, method=0).read(), "25 megapixels"),
        (lambda: acts.picture(size=(1, 20_001), kind="PNG").read(), "20,000 pixels"),
        (lambda: png_with_text(17), "too much text"),
        (lambda: pictures.heic(12)[:-2000], "damaged"),
    ],
)
def test_what_is_past_a_limit_is_refused_with_the_cause(data, words):
    with pytest.raises(Invalid, match=f"“lamp”.*{words}"):
        cleaned(data())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
@pytest.mark.parametrize("take", [pictures.heic, lambda size: pictures.on_its_side(size, "PNG", compress_level=1)])
def test_a_picture_that_needs_more_memory_than_allowed_is_refused(take, monkeypatch):
    monkeypatch.setattr(images, "MEMORY_LIMIT", 150 * images.MEGABYTE)
    with pytest.raises(Invalid, match=r"“lamp”.*too much memory"):
        cleaned(take(50))


def test_a_picture_that_takes_too_long_is_refused_and_the_next_gets_its_turn(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(images, "SECONDS_TO_OPEN", 0)
        with pytest.raises(Invalid, match="takes too long"):
            images.cleaned(acts.picture())
    assert images.cleaned(acts.picture()).width == 64


def test_no_picture_is_opened_while_another_has_the_turn(monkeypatch):
    monkeypatch.setattr(images, "SECONDS_TO_WAIT", 0.1)
    with images.TURN.open() as other:
        fcntl.flock(other, fcntl.LOCK_EX)
        with pytest.raises(images.Busy, match=r"“red\.jpeg” was not added"):
            images.cleaned(acts.picture())
