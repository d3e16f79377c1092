"""Turns an upload into a plain JPEG. Only its pixels are kept: no position, no camera, nothing hidden after them."""

import io
from dataclasses import dataclass
from typing import Any

from django.core.files import File
from PIL import ExifTags, Image, ImageOps

from recovery.errors import Invalid

MEGABYTE = 1024 * 1024
SIZE_LIMIT = 15 * MEGABYTE
PIXEL_LIMIT = 52_000_000
LONGEST_SIDE = 2048
FORMATS = ("JPEG", "PNG", "WEBP")


@dataclass(frozen=True)
class Picture:
    data: bytes
    width: int
    height: int


def cleaned(upload: "File[Any]") -> Picture:
    """Raises Invalid, naming the file."""
    name = f"“{(upload.name or 'The file')[:80]}”"
    if upload.size > SIZE_LIMIT:
        raise Invalid({"photos": f"{name} is too large. A photo can have {SIZE_LIMIT // MEGABYTE} MB at most."})
    too_many_pixels = Invalid({"photos": f"{name} has more than {PIXEL_LIMIT // 10**6} megapixels."})
    try:
        with Image.open(upload, formats=FORMATS) as image:
            if image.width * image.height > PIXEL_LIMIT:  # known from the header, before anything is unpacked
                raise too_many_pixels
            return _redrawn(image)
    except Image.DecompressionBombError:
        raise too_many_pixels from None
    except Image.UnidentifiedImageError:
        raise Invalid({"photos": f"{name} is not a JPEG, PNG or WebP picture."}) from None
    except (OSError, SyntaxError, ValueError):
        raise Invalid({"photos": f"{name} is damaged or incomplete, and cannot be read as a picture."}) from None


def _redrawn(image: Image.Image) -> Picture:
    if image.mode.startswith("I"):  # 16-bit grey, which a plain conversion would clip to white
        image = image.point(lambda level: level / 256).convert("L")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))  # first, so that the copies below are small
    pixels = image.convert("RGBA")
    # A new image, since Pillow carries some metadata over from one that it has opened, and trips on damaged tags.
    plain = Image.new("RGB", pixels.size, "white")
    plain.paste(pixels, mask=pixels)
    plain.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
    ImageOps.exif_transpose(plain, in_place=True)
    data = io.BytesIO()
    plain.save(data, "JPEG", quality=85)
    return Picture(data.getvalue(), *plain.size)
